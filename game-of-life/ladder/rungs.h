// The ladder from the course's kernels to the tuned engine. Each rung adds one idea to the one before.
#pragma once

#include "common/device/rung.h"

namespace life::ladder {

// Two boards in device memory, without a border. A rung leaves its result in `now`.
struct Boards {
    unsigned *now, *next;
    int X_limit, Y_limit;
    int pitch;  // words from one row to the next
};

lab::Timing run_swap(Boards& boards, int generations);
lab::Timing run_bits(Boards& boards, int generations);
lab::Timing run_steps(Boards& boards, int generations);

struct Rung {
    const char* name;
    lab::Timing (*run)(Boards& boards, int generations);
    bool packed;  // a word holds 32 cells, from its lowest bit on, and not one
};

inline constexpr Rung rungs[] = {
    {"swap", run_swap, false}, {"bits", run_bits, true}, {"steps", run_steps, true}};

}  // namespace life::ladder
