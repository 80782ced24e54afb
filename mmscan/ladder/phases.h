// The kernels of 1-patches.cu, which the next rung launches too.
#pragma once

#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace mmscan::ladder {

__global__ void Phase_1(const float* X, float* R1, int N, int B);
__global__ void Phase_2(const float* R1, float* R2, int runs, int B);
__global__ void Phase_3(const float* X, const float* R2, float* Y, int N, int B);

// Loads the kernels, lets them have the shared memory that a block of this side needs, and returns its bytes.
inline int prepare_phases(int side) {
    const int bytes = 2 * 4 * side * (side + 1) * int(sizeof(float4));
    for (const void* kernel : {(const void*)Phase_1, (const void*)Phase_2, (const void*)Phase_3})
        CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    return bytes;
}

template <class Launches>
double timed(Launches launches) {
    GpuTimer timer;
    launches();
    return timer.seconds();
}

}  // namespace mmscan::ladder
