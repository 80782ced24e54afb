// A lock is known by its use: a thread swaps a value into a word, and later puts the old one back.
//
//     while (atomicCAS(lock, 0, 1) != 0) continue;     take
//     __threadfence();                                 acquire
//     ++*counter;
//     __threadfence();                                 release
//     atomicExch(lock, 0);                             unlock
//
// A GPU may run two such sections in either order, and the executor shows only one. So where they touch the
// same data, each needs both of its fences, in a scope that holds the other's thread.
#pragma once

#include "executor/check/race_reports.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

void forget_locks();
void forget_held_locks();

// An atomic is announced before it is made. Once it has been, its word shows whether it took or gave up a
// lock.
void watch_swap(const Touch& touch, const Site& site);
void settle_last_swap();

// After a barrier or a meeting, the others may work under the lock that one thread has taken.
void share_locks_in_block();
void share_locks_in_warp(unsigned lanes, Cell time);
void fence_held_locks(Scope scope, Place place);

// These concern the running thread. Any word that it has swapped counts as held, since it may prove to be a
// lock.
bool holds_lock(Flag flag);
Cell last_unlock();

bool was_under_lock(Cell cell);

// If both accesses are under one lock, their fences are checked when it is given up. True says that this is
// the only check that they need.
bool is_left_to_lock(const Race& race);

// Of the running thread. It is only a guess until the lock is given up, so it only chooses the advice.
bool seems_under_lock();

}  // namespace cuda_host::watched
