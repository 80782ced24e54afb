#include "executor/watch/regions.h"

#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "executor/watch/plugin.h"

namespace cuda_host::watched {
namespace {

constexpr size_t slot_bytes = size_t(1) << slot_bits, slot_count = std::size(slots);

// Closing costs two system calls a launch. A loop of many launches has shown its habits by then.
constexpr unsigned most_closings = 100;

std::map<uintptr_t, Region*>& outside_arena() { return immortal<std::map<uintptr_t, Region*>>(); }

Region& new_region(Span span, Space space, const char* name) {
    Region& region = *new Region{span, space, name, here()};
    tell_plugins<&Plugin::region_added>(region);
    return region;
}

Space space_of(Kind kind) {
    if (kind == Kind::device) return Space::device;
    return kind == Kind::managed ? Space::managed : Space::pinned;
}

// The first of `count` free slots in a row, going round from where the last search ended.
std::optional<size_t> find_slots(size_t count) {
    static size_t next = 0;
    for (size_t tried = 0, in_a_row = 0; tried < slot_count + count; ++tried) {
        if (next == slot_count) next = in_a_row = 0;
        const Region* owner = slots[next++];
        in_a_row = owner && !owner->freed ? 0 : in_a_row + 1;
        if (in_a_row == count) return next - count;
    }
    return std::nullopt;
}

char* take(size_t bytes, Kind kind) {
    const Lock lock(watch_mutex);
    const size_t count = (bytes + slot_bytes / 4 * 3) / slot_bytes + 1;
    const std::optional<size_t> first = find_slots(count);
    if (!first) return nullptr;
    const uintptr_t start = arena.start + *first * slot_bytes + slot_bytes / 2;
    void* memory = mmap(reinterpret_cast<void*>(start), bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    std::fill_n(slots + *first, count, &new_region({start, bytes}, space_of(kind), nullptr));
    return static_cast<char*>(memory);
}

void give_back(char* start, size_t bytes) {
    const Lock lock(watch_mutex);
    Region& region = *region_at(uintptr_t(start));
    region.freed = here();
    region.closed = false;
    tell_plugins<&Plugin::region_removed>(region);
    munmap(start, bytes);
}

}  // namespace

const Heap watched_heap{take, give_back, 0};

std::string Region::title() const {
    if (name) return text("`%s`", name);
    if (space == Space::shared) return "the launch's dynamic shared memory";
    return (space == Space::managed  ? "the managed memory allocated at "
            : space == Space::pinned ? "the pinned memory from "
                                     : "the memory allocated at ") +
           at(made);
}

std::string Region::by_kernels_name(uintptr_t address, size_t size) const {
    const ArrayName* array = nullptr;
    for (const ArrayName& one : array_names()) {
        if (region_at(one.start) == this && std::exchange(array, &one)) return "";
    }
    if (!array || array->element_bytes == 0) return "";
    const auto offset = ptrdiff_t(address - array->start), each = ptrdiff_t(array->element_bytes);
    const ptrdiff_t inside = (offset % each + each) % each, index = (offset - inside) / each;
    const std::string element = text("`%s[%td]`", array->name, index);
    if (inside + ptrdiff_t(size) > each) return text("%zu bytes from ", size) + element;
    return ptrdiff_t(size) < each ? "a part of " + element : element;
}

std::string Region::element(uintptr_t address, size_t size) const {
    if (const std::string named = by_kernels_name(address, size); !named.empty())
        return named + " in " + title();
    const auto offset = ptrdiff_t(address - start), each = ptrdiff_t(size);
    if (offset == 0 && size == bytes) return title();
    if (offset % each != 0) return text("%zu bytes from byte %td of ", size, offset) + title();
    return text("element %td of ", offset / each) + title();
}

Region& add_region(Span span, Space space, const char* name) {
    Region& region = new_region(span, space, name);
    outside_arena()[span.start] = &region;
    for (uintptr_t chunk = span.start >> 16; chunk <= (span.start + span.bytes) >> 16; ++chunk)
        chunk_is_watched[uint16_t(chunk)] = true;
    return region;
}

void remove_region(Region& region) {
    outside_arena().erase(region.start);
    tell_plugins<&Plugin::region_removed>(region);
}

Region* region_at(uintptr_t address) {
    if (arena.holds(address)) return slots[(address - arena.start) >> slot_bits];
    const auto after = outside_arena().upper_bound(address);
    Region* before = after == outside_arena().begin() ? nullptr : std::prev(after)->second;
    return before && before->holds(address) ? before : nullptr;
}

Region* live_region_at(const void* pointer) {
    Region* region = region_at(uintptr_t(pointer));
    return region && !region->freed && region->holds(uintptr_t(pointer)) ? region : nullptr;
}

std::vector<Region*> variables() {
    std::vector<Region*> found;
    for (const auto& [start, region] : outside_arena()) {
        if (region->space != Space::pinned) found.push_back(region);
    }
    return found;
}

void open_region(Region& region) {
    if (std::exchange(region.closed, false))
        mprotect(reinterpret_cast<void*>(region.start), region.bytes, PROT_READ | PROT_WRITE);
}

void close_region(Region& region) {
    if (region.space != Space::device || region.name || region.freed || region.closed ||
        region.closings == most_closings)
        return;
    ++region.closings;
    region.closed = mprotect(reinterpret_cast<void*>(region.start), region.bytes, PROT_NONE) == 0;
}

}  // namespace cuda_host::watched
