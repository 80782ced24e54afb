// Run it: ./tiled-matmul 128 16 --engine vectors
//
// A patch of 8 by 8, read 16 bytes at a time. The larger patch needs sixteen values for 64 fmafs, and one
// instruction can load four of them, as a float4, if they are neighbours. So a thread's rows and columns now
// come in fours, and M's tile is stored transposed, which makes its rows neighbours too.
#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace matmul::ladder {

constexpr int side = 16, patch = 8;  // of a block in threads, and of a thread's patch in elements
constexpr int tile = side * patch;

// Where in the tile a thread's i-th row or column is. Neighbouring threads have neighbouring fours.
__device__ inline int place(int thread, int i) { return 4 * (i / 4 * side + thread) + i % 4; }

__device__ inline void load_patch(float (&values)[patch], const float* line, int thread) {
    for (int i = 0; i < patch; i += 4) {
        const float4 four = *reinterpret_cast<const float4*>(&line[place(thread, i)]);
        values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z, values[i + 3] = four.w;
    }
}

// The launch bounds keep a thread to 128 registers, so that two blocks fit on a multiprocessor.
__global__ void __launch_bounds__(side* side, 2)
    multiply_vectors(const float* M, const float* N, float* P, int Width) {
    // A warp stores down a column of ds_M. Four spare floats a row spread those stores over the banks.
    __shared__ __align__(16) float ds_M[side][tile + 4];
    __shared__ __align__(16) float ds_N[side][tile];
    const int tx = threadIdx.x, ty = threadIdx.y, top = blockIdx.y * tile, left = blockIdx.x * tile;

    float sums[patch][patch] = {};
    for (int k0 = 0; k0 < Width; k0 += side) {
        for (int p = 0; p < tile; p += side) {
            const int row = top + ty + p, column = left + tx + p;
            ds_M[tx][ty + p] = row < Width && k0 + tx < Width ? M[size_t(row) * Width + k0 + tx] : -0.0f;
            ds_N[ty][tx + p] = k0 + ty < Width && column < Width ? N[size_t(k0 + ty) * Width + column] : 0;
        }
        __syncthreads();  // both tiles are whole
#pragma unroll            // so that the loads for the next k can start early
        for (int k = 0; k < side; k++) {
            float m[patch], n[patch];
            load_patch(m, ds_M[k], ty);
            load_patch(n, ds_N[k], tx);
            for (int i = 0; i < patch; i++) {
                for (int j = 0; j < patch; j++) sums[i][j] = fmaf(m[i], n[j], sums[i][j]);
            }
        }
        __syncthreads();  // everyone has read them before they are overwritten
    }

    for (int i = 0; i < patch; i++) {
        for (int j = 0; j < patch; j++) {
            const int row = top + place(ty, i), column = left + place(tx, j);
            if (row < Width && column < Width) P[size_t(row) * Width + column] = sums[i][j];
        }
    }
}

lab::Timing run_vectors(const float* M, const float* N, float* P, int Width) {
    const int tiles = lab::ceil_div(Width, tile);
    const dim3 grid(tiles, tiles), block(side, side);
    load_kernel(multiply_vectors);

    GpuTimer timer;
    multiply_vectors<<<grid, block>>>(M, N, P, Width);
    return {timer.seconds(), grid, block};
}

}  // namespace matmul::ladder
