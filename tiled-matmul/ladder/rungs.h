// The ladder from a kernel without tiles, past the course's, to the tuned engine. Each rung adds one idea.
#pragma once

#include "common/device/rung.h"

namespace matmul::ladder {

// P = M * N, all in device memory. Each element is summed in ascending k, so it has the course's bits.
lab::Timing run_untiled(const float* M, const float* N, float* P, int Width);
lab::Timing run_patches(const float* M, const float* N, float* P, int Width);
lab::Timing run_vectors(const float* M, const float* N, float* P, int Width);

struct Rung {
    const char* name;
    lab::Timing (*run)(const float* M, const float* N, float* P, int Width);
};

inline constexpr Rung rungs[] = {
    {"untiled", run_untiled}, {"patches", run_patches}, {"vectors", run_vectors}};

}  // namespace matmul::ladder
