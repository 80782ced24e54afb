// The allocations and variables that kernels may touch.
//
// Each allocation has 256 MiB of addresses or more to itself, and they are not soon used again. So an overrun
// never lands in another array, and an address names its allocation even after cudaFree.
#pragma once

#include "executor/check/shadow.h"
#include "executor/runtime/memory.h"

namespace cuda_host::watched {

enum class Space { device, managed, pinned, shared, constant };

struct Region : Span {
    Space space = Space::device;
    const char* name = nullptr;  // of a variable
    Place made = 0, freed = 0;
    bool starts_written = false;
    bool excused = false;     // what should have filled it has failed, and that is the finding
    bool handed_out = false;  // by cudaGetSymbolAddress
    bool closed = false;      // to the host, by mprotect
    unsigned closings = 0;
    uint64_t last_launch = 0;
    size_t smallest_write = SIZE_MAX, largest_write = 0;  // of kernels
    Page** pages = nullptr;

    Page& page_at(size_t offset);
    bool is_device_only() const { return space != Space::managed && space != Space::pinned; }

    // "`tile`", or "the memory allocated at life.cu:33".
    std::string title() const;
    // "element 16 of" that, for an access of this size.
    std::string element(uintptr_t address, size_t size) const;
};

constexpr Span arena{uintptr_t(4) << 44, size_t(1) << 44};
constexpr int slot_bits = 28;
inline Region* slots[arena.bytes >> slot_bits];

// Whether a variable or registered memory may lie in these 64 KiB. It spares most of the host's accesses a
// search.
inline bool chunk_is_watched[1 << 16];
[[gnu::always_inline]] inline bool may_be_watched(uintptr_t address) {
    return arena.holds(address) || chunk_is_watched[uint16_t(address >> 16)];
}

extern const Heap watched_heap;

// For memory that is not from that heap.
Region& add_region(Span span, Space space, const char* name);
void remove_region(Region& region);

// The region that holds this address, or whose slot does. It may be freed.
Region* region_at(uintptr_t address);
std::vector<Region*> variables();

// The host's code may be unwatched, as in a library. Closed device memory makes it fault.
void open_region(Region& region);
void close_region(Region& region);

// Calls visit(page, the page's offset in the region, offset in the page, count) for each page of a range.
template <class Visit>
void each_page(Region& region, size_t offset, size_t count, Visit visit) {
    while (count > 0) {
        const size_t in_page = offset % page_bytes, part = std::min(count, page_bytes - in_page);
        visit(region.page_at(offset), offset - in_page, in_page, part);
        offset += part;
        count -= part;
    }
}

}  // namespace cuda_host::watched
