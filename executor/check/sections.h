// What one thread, or a block with it, did between taking a lock and giving it up. See locks.h.
#pragma once

#include "executor/check/race_reports.h"

namespace cuda_host::watched {

struct Section {
    static constexpr Cell never = ~Cell(0);

    Flag lock;
    uint64_t free_value;
    Cell take;
    // The times from which the taker, its warp and its block are inside.
    Cell for_taker, for_warp = never, for_block = never;
    // The times of the first fences inside.
    Cell block_fence = never, device_fence = never;
    Place narrow_fence = 0;
    // These are set at its end.
    Cell unlock = 0;
    Handover handover = {};

    bool was_entered_for(Cell cell) const {
        const unsigned thread = thread_of(cell), taker = thread_of(take);
        if (thread == taker) return cell >= for_taker;
        return cell >= for_block || (thread / warpSize == taker / warpSize && cell >= for_warp);
    }
    bool holds(Cell cell) const { return was_entered_for(cell) && handover.waited_for.covers(cell); }

    bool acquires_for(Cell cell, Scope scope) const;
    bool releases(Cell cell, Scope scope) const;
};

// Reports each fence that the two sections lack for these accesses.
void check_fences(const Race& race, const Section& earlier, const Section& later);

}  // namespace cuda_host::watched
