// The allocations and variables that kernels may touch.
//
// Each allocation has a wide slot of addresses or more to itself, and they are not soon used again. So an
// overrun never lands in another array, and an address names its allocation even after cudaFree.
#pragma once

#include <cuda_host/names.h>

#include "executor/runtime/memory.h"
#include "executor/watch/sites.h"

namespace cuda_host::watched {

enum class Space { device, managed, pinned, shared, constant };

struct Page;

struct Region : Span {
    Space space = Space::device;
    const char* name = nullptr;  // of a variable
    Place made = 0, freed = 0;
    Describe describe = nullptr;  // a variable's type
    bool handed_out = false;      // by cudaGetSymbolAddress
    bool closed = false;          // to the host, by mprotect
    unsigned closings = 0;
    uint64_t last_launch = 0;

    // The checker's own. They lie here since each access needs them.
    Page** pages = nullptr;
    uint64_t last_host_use = 0;  // the last operation when a copy or the host touched it
    bool starts_written = false;
    bool excused = false;  // what should have filled it has failed, and that is the finding
    size_t smallest_write = SIZE_MAX, largest_write = 0;  // of kernels

    bool is_device_only() const { return space != Space::managed && space != Space::pinned; }

    // "`tile`", or "the memory allocated at life.cu:33".
    std::string title() const;
    // "`life[16]`", or nothing unless exactly one parameter of the running kernel points into it.
    std::string by_kernels_name(uintptr_t address, size_t size) const;
    // That with the title, or else "element 16 of" the title, for an access of this size.
    std::string element(uintptr_t address, size_t size) const;
};

// A parameter of the running kernel.
struct ArrayName {
    uintptr_t start;
    size_t element_bytes;
    const char* name;
};
inline std::vector<ArrayName>& array_names() { return immortal<std::vector<ArrayName>>(); }
inline bool lacks_names = false;

#ifdef __x86_64__
constexpr Span arena{uintptr_t(4) << 44, size_t(1) << 44};
constexpr int slot_bits = 28;
#else
// Linux on Arm may give a process only 39 bits of address, and then loads the program at 341 GiB.
constexpr Span arena{uintptr_t(64) << 30, size_t(256) << 30};
constexpr int slot_bits = 24;
#endif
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
Region* live_region_at(const void* pointer);
std::vector<Region*> variables();

// compile/variables.awk spaces variables by 64 KiB, so an address this near to one is an overrun of it.
constexpr size_t spacing_bytes = 64 << 10, near_bytes = spacing_bytes / 4;
inline bool is_near(const Region& region, ptrdiff_t offset) {
    return size_t(offset) + near_bytes < region.bytes + 2 * near_bytes;
}

// The host's code may be unwatched, as in a library. Closed device memory makes it fault.
void open_region(Region& region);
void close_region(Region& region);

}  // namespace cuda_host::watched
