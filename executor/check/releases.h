// How one thread's accesses come before another's with no barrier. The first makes a fence and then changes a
// flag, which is a release. The second reads the flag, and so hears of that release.
//
// PTX also asks for a fence after the read. NVIDIA's own threadFenceReduction has none, so here only a lock
// needs one (see locks.h).
#pragma once

#include <functional>

#include "executor/check/fences.h"

namespace cuda_host::watched {

// The address of a flag. Each block has a shared memory of its own, so there the block is a part of it.
using Flag = uintptr_t;
inline Flag flag_at(const Region& region, uintptr_t address) {
    return region.space == Space::shared ? address | times.blocks << 48 : address;
}

struct Release {
    Flag flag;
    Cell block_start, made;
    Handover handover;
    bool counts;  // as atomicAdd does, which need not be meant as a signal
};

void forget_releases();
void forget_heard();  // at the start of a block
void share_heard_in_block();
void share_heard_in_warp(unsigned lanes);
// After a fence for the device, others can count on all that the running thread has heard from its block.
void widen_heard();

// These concern the running thread.
void release(Flag flag, const Site& site, bool counts);
void acquire(Flag flag);
bool has_acquired();

// Not all that a thread has heard is kept apart. What may have been heard excuses, and what surely was
// accuses.
enum class Certainty { possible, sure };
// Of the releases that a block has made since this access, the last that fits and that has been heard of.
const Release* find_heard(Cell cell, Certainty certainty, const std::function<bool(const Release&)>& fits);
// For an access that nothing orders: a release at another flag that would have, with the right fence.
const Release* failed_release(Cell cell, Flag own_flag);
// Likewise: a release with a fence that the thread made too early, before this access.
const Release* early_release(Cell cell, Flag own_flag);

inline bool orders(const Release& release, Cell cell) {
    return release.handover.fenced(scope_for(cell)).covers(cell);
}
// Whether it is the atomic or the volatile store that made the release.
inline bool is_made_by(const Release& release, Cell cell) {
    return cell >> site_bits == release.made >> site_bits && site_of(cell).access == Access::atomic;
}

}  // namespace cuda_host::watched
