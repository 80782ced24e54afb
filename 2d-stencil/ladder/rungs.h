// The ladder from the course's kernels to the tuned engine. Each rung adds one idea to the one before.
#pragma once

#include "common/device/rung.h"

namespace stencil::ladder {

// Two plates in device memory, without padding. A rung leaves its result in `now`.
struct Plates {
    double *now, *next;
    int X_limit, Y_limit;
};

// Brings a coordinate from anywhere onto a plate that repeats. Most are on it already, and need no division.
HOST_DEVICE inline long wrap(long i, int limit) {
    return i >= 0 && i < limit ? i : (i % limit + limit) % limit;
}

lab::Timing run_swap(Plates& plates, int steps);
lab::Timing run_steps(Plates& plates, int steps);
lab::Timing run_registers(Plates& plates, int steps);

struct Rung {
    const char* name;
    lab::Timing (*run)(Plates& plates, int steps);
};

inline constexpr Rung rungs[] = {{"swap", run_swap}, {"steps", run_steps}, {"registers", run_registers}};

}  // namespace stencil::ladder
