// The ladder from the course's kernel to the tuned engine. Each rung adds one idea to the one before.
#pragma once

#include "common/device/rung.h"

namespace matmul::ladder {

// P = M * N, all in device memory. Each element is summed in ascending k, so it has the course's bits.
lab::Timing run_patches(const float* M, const float* N, float* P, int Width);
lab::Timing run_vectors(const float* M, const float* N, float* P, int Width);

struct Rung {
    const char* name;
    lab::Timing (*run)(const float* M, const float* N, float* P, int Width);
};

inline constexpr Rung rungs[] = {{"patches", run_patches}, {"vectors", run_vectors}};

}  // namespace matmul::ladder
