// Atomics, volatile accesses and fences, by which threads hand values to each other.
#pragma once

#include "executor/check/locks.h"
#include "executor/check/races.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// For each thread, the place that it has swapped last. That may be a lock which it holds.
inline uintptr_t last_swapped[max_block_threads];

// A plain store after a fence, to a place that the thread has swapped, opens a lock.
inline bool is_unlocking(const Touch& touch) {
    return touch.site.access == Access::write && touch.address == last_swapped[running_thread()] &&
           has_fenced();
}

// For a signal, or a store that unlocks.
void check_signal(const Touch& touch);
void check_fence(const Site& site, Scope scope);

}  // namespace cuda_host::watched
