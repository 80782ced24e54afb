// Run it: ./tiled-matmul 128 16 --engine untiled
//
// The kernel that tiles improve on. A thread walks along a row of M and down a column of N, straight from
// global memory. So each element of M and N is loaded Width times, once by each thread that needs it.
#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace matmul::ladder {

__global__ void multiply_untiled(const float* M, const float* N, float* P, int Width) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= Width || column >= Width) return;
    float sum = 0;
    for (int k = 0; k < Width; k++)
        sum = fmaf(M[size_t(row) * Width + k], N[size_t(k) * Width + column], sum);
    P[size_t(row) * Width + column] = sum;
}

lab::Timing run_untiled(const float* M, const float* N, float* P, int Width) {
    constexpr int side = 32;
    const int blocks = lab::ceil_div(Width, side);
    const dim3 grid(blocks, blocks), block(side, side);
    load_kernel(multiply_untiled);

    GpuTimer timer;
    multiply_untiled<<<grid, block>>>(M, N, P, Width);
    return {timer.seconds(), grid, block};
}

}  // namespace matmul::ladder
