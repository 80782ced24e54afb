// Where device memory comes from, and what is known of an address.
#pragma once

#include <optional>

#include "executor/runtime/observer.h"

namespace cuda_host {

struct Heap {
    char* (*take)(size_t bytes, Kind kind);
    void (*give_back)(char* start, size_t bytes);
    unsigned char fresh_byte;  // what memory holds before it is written
};

// Exactly the bytes asked for, so that ASan sees an overrun by one, filled with NaN or -1. The default.
extern const Heap strict_heap;
// A GPU mostly hands out zeros and lets a small overrun pass. With this heap, a program does the same here.
extern const Heap forgiving_heap;
// It can be changed before the first allocation.
extern const Heap* heap;

struct Allocation {
    Kind kind;
    size_t bytes;
};

// The rest of the allocation that holds this address.
std::optional<Allocation> allocation_from(const void* address);

size_t machine_memory();
void free_all_memory();

}  // namespace cuda_host
