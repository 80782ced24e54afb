#include "executor/check/copies.h"

#include "executor/check/timeline.h"
#include "executor/check/unwritten.h"

namespace cuda_host::watched {
namespace {

bool is_device(const Region* region) { return region && region->is_device_only(); }

// The host waits for a copy that it could see the end of, unless that is async and its memory is pinned.
bool host_waits(const Copy& copy, const Region* to, const Region* from) {
    if (copy.async) return !to;
    return !is_device(to) || (copy.from && !is_device(from));
}

// The runtime takes what it does not know for ordinary host memory, and any variable for a symbol.
void check_unknown_side(const void* start, Access access, Place place) {
    if (arena.holds(uintptr_t(start)))
        return host_access(reinterpret_cast<void*>(uintptr_t(place)), uintptr_t(start), 1, access);
    if (!allocation_from(start) || Image().thread_locals.holds(uintptr_t(start)) ||
        !is_first("refused", place))
        return;
    report({"refused-copy",
            "refused copy",
            place,
            "its symbol is no __device__ or __constant__ variable",
            {},
            "For memory from cudaMalloc, use cudaMemcpy."});
}

void check_side(const Copy& copy, const void* start, size_t pitch, Use use, bool stays_pending) {
    Region* region = live_region_at(start);
    if (!region) return check_unknown_side(start, use.access, use.place);
    open_region(*region);
    for (size_t row = 0; row < copy.rows; ++row) {
        const size_t offset = uintptr_t(start) - region->start + row * pitch;
        if (!region->holds(region->start + offset, copy.row_bytes)) return;
        each_page(*region, offset, copy.row_bytes,
                  [&](Page&, size_t page_start, size_t in_page, size_t count) {
                      use.bytes = {in_page, count};
                      add_use(*region, page_start, use, stays_pending);
                  });
    }
}

Region* region_of_all_rows(const Copy& copy, const void* start, size_t pitch) {
    Region* region = live_region_at(start);
    const size_t bytes = (copy.rows - 1) * pitch + copy.row_bytes;
    return region && region->holds(uintptr_t(start), bytes) ? region : nullptr;
}

}  // namespace

void check_copy(const Copy& copy) {
    const Operation operation = issue(copy.stream, here(), 0);
    const bool waits = host_waits(copy, live_region_at(copy.to), live_region_at(copy.from));
    check_side(copy, copy.from, copy.from_pitch, {operation, Access::read, operation.place, {}}, !waits);
    check_side(copy, copy.to, copy.to_pitch, {operation, Access::write, operation.place, {}}, !waits);
    copy_writtenness(copy, region_of_all_rows(copy, copy.to, copy.to_pitch),
                     region_of_all_rows(copy, copy.from, copy.from_pitch), operation.place);
    if (waits) follow({Wait::host_for_stream, copy.stream});
}

void close_sides(const Copy& copy) {
    for (const void* side : {copy.from, static_cast<const void*>(copy.to)}) {
        if (Region* region = live_region_at(side)) close_region(*region);
    }
}

}  // namespace cuda_host::watched
