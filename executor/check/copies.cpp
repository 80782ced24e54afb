#include "executor/check/copies.h"

#include "executor/check/downloads.h"
#include "executor/check/objects.h"
#include "executor/check/stream_races.h"
#include "executor/check/unwritten.h"

namespace cuda_host::watched {
namespace {

bool is_device(const Region* region) { return region && region->is_device_only(); }

bool is_host(const Region* region) { return !region || region->space == Space::pinned; }

// The host waits for a copy that it could see the end of, unless that is async and the GPU takes part.
bool host_waits(const Copy& copy, const Region* to, const Region* from) {
    if (copy.async) return !to || (copy.from && is_host(to) && is_host(from));
    return !is_device(to) || (copy.from && from && !is_device(from));
}

// Such a copy waits for the earlier work of its stream, and returns once the data is on its way.
bool is_staged(const Copy& copy, const Region* to, const Region* from) {
    return !copy.async && is_device(to) && copy.from && !from;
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
    Region *to = live_region_at(copy.to), *from = live_region_at(copy.from);
    const bool waits = host_waits(copy, to, from);
    Operation operation = issue(copy.stream, here(), 0);
    if (is_staged(copy, to, from)) {
        operation.staged_bytes = copy.rows * copy.row_bytes;
        wait_for_all_before_last();
    }
    for (Region* region : {to, from}) {
        if (region) region->last_host_use = operation.number;
    }
    if (is_device(from) && !is_device(to)) check_download_size(copy, *from, operation.place);
    check_side(copy, copy.from, copy.from_pitch, {operation, Access::read, operation.place, {}}, !waits);
    check_side(copy, copy.to, copy.to_pitch, {operation, Access::write, operation.place, {}}, !waits);
    copy_writtenness(copy, region_of_all_rows(copy, copy.to, copy.to_pitch),
                     region_of_all_rows(copy, copy.from, copy.from_pitch), operation.place);
    if (waits) follow({Wait::host_for_stream, copy.stream});
}

void finish_copy(const Copy& copy) {
    const Region* to = region_of_all_rows(copy, copy.to, copy.to_pitch);
    if (to && copy.from && is_host(live_region_at(copy.from))) find_host_objects(copy, *to);
    for (const void* side : {copy.from, static_cast<const void*>(copy.to)}) {
        if (Region* region = live_region_at(side)) close_region(*region);
    }
}

}  // namespace cuda_host::watched
