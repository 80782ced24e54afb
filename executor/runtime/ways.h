// The way by which each thread of the running block has come to where it is. See include/cuda_host/ways.h.
#pragma once

#include <cstdint>

namespace cuda_host {

// The kernel's body, or a loop or a call within it.
struct Level {
    uint64_t turn;
    unsigned statement;
    unsigned detours;  // the calls that the statement has finished, and the arms of ? : that it has taken
};

struct Way {
    static constexpr unsigned most_levels = 24;  // deeper ones are not told apart

    uint64_t block;  // block_serial when it was last used
    unsigned depth;
    Level levels[most_levels + 1];
};

const Way& way_of(unsigned thread);

// Of the lanes that wait for a turn, those that come first in the source. `wishes` has wish_at for each lane.
unsigned first_in_source(unsigned warp, unsigned lanes, const uint64_t* wishes);

// Lets the lanes that are behind the running one catch up. A watched run has its own way to wait.
void take_turn(uint64_t wish);
extern void (*wait_for_turn)(unsigned mask, uint64_t wish);

}  // namespace cuda_host
