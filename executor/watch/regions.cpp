#include "executor/watch/regions.h"

#include <sys/mman.h>

#include <cstdlib>
#include <map>

#include "executor/check/unwritten.h"

namespace cuda_host::watched {
namespace {

constexpr size_t slot_bytes = size_t(1) << slot_bits, slot_count = std::size(slots);

// Closing costs two system calls a launch. A loop of many launches has shown its habits by then.
constexpr unsigned most_closings = 100;

std::map<uintptr_t, Region*>& outside_arena() { return immortal<std::map<uintptr_t, Region*>>(); }

Region& new_region(Span span, Space space) {
    Region& region = *new Region{span, space};
    region.made = here();
    region.pages = static_cast<Page**>(calloc(span.bytes / page_bytes + 1, sizeof(Page*)));
    return region;
}

void forget_pages(Region& region) {
    for (size_t page = 0; page <= region.bytes / page_bytes; ++page) delete region.pages[page];
    free(static_cast<void*>(std::exchange(region.pages, nullptr)));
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
    Region& region = new_region({start, bytes}, kind == Kind::device    ? Space::device
                                                : kind == Kind::managed ? Space::managed
                                                                        : Space::pinned);
    std::fill_n(slots + *first, count, &region);
    make_fresh(region);
    if (!stack_top) close_region(region);
    return static_cast<char*>(memory);
}

void give_back(char* start, size_t bytes) {
    const Lock lock(watch_mutex);
    Region& region = *region_at(uintptr_t(start));
    region.freed = here();
    region.closed = false;
    if (!stack_top) forget_pages(region);  // the running launch still lists them
    munmap(start, bytes);
}

}  // namespace

const Heap watched_heap{take, give_back, 0};

Page& Region::page_at(size_t offset) {
    Page*& page = pages[offset / page_bytes];
    if (!page) {
        page = new Page;
        const size_t inside =
            starts_written ? 0 : std::min(page_bytes, bytes - offset / page_bytes * page_bytes);
        page->mark_written({inside, page_bytes - inside});
    }
    return *page;
}

std::string Region::title() const {
    if (name) return text("`%s`", name);
    if (space == Space::shared) return "the launch's dynamic shared memory";
    return (space == Space::managed  ? "the managed memory allocated at "
            : space == Space::pinned ? "the pinned memory from "
                                     : "the memory allocated at ") +
           at(made);
}

std::string Region::element(uintptr_t address, size_t size) const {
    const auto offset = ptrdiff_t(address - start), each = ptrdiff_t(size);
    if (offset == 0 && size == bytes) return title();
    if (offset % each != 0) return text("%zu bytes from byte %td of ", size, offset) + title();
    return text("element %td of ", offset / each) + title();
}

Region& add_region(Span span, Space space, const char* name) {
    Region& region = new_region(span, space);
    region.name = name;
    region.starts_written = space != Space::shared;
    outside_arena()[span.start] = &region;
    for (uintptr_t chunk = span.start >> 16; chunk <= (span.start + span.bytes) >> 16; ++chunk)
        chunk_is_watched[uint16_t(chunk)] = true;
    return region;
}

void remove_region(Region& region) {
    outside_arena().erase(region.start);
    forget_pages(region);
}

Region* region_at(uintptr_t address) {
    if (arena.holds(address)) return slots[(address - arena.start) >> slot_bits];
    const auto after = outside_arena().upper_bound(address);
    Region* before = after == outside_arena().begin() ? nullptr : std::prev(after)->second;
    return before && before->holds(address) ? before : nullptr;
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
