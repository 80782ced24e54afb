// The ladder from the course's kernels to the tuned engine. Each rung adds one idea to the one before.
#pragma once

#include "../program/engines.h"
#include "common/device/rung.h"

namespace mmscan::ladder {

constexpr int largest_b = 128;  // a thread for each patch of 4 by 4 makes a full block
constexpr int most_runs = 2048;

// X and Y are in device memory. A rung times its three phases.
Times run_patches(const float* X, float* Y, int N, int B);
Times run_levels(const float* X, float* Y, int N, int B);

struct Rung {
    const char* name;
    Times (*run)(const float* X, float* Y, int N, int B);
};

inline constexpr Rung rungs[] = {{"patches", run_patches}, {"levels", run_levels}};

}  // namespace mmscan::ladder
