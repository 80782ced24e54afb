// Run it: ./tiled-matmul 128 16 --engine patches
//
// A patch for each thread, which is called register tiling. The course's kernel loads two values from shared
// memory for each fmaf. A thread that sums 4 by 4 elements in registers loads eight values for sixteen.
#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace matmul::ladder {

constexpr int side = 16, patch = 4;  // of a block in threads, and of a thread's patch in elements
constexpr int tile = side * patch;

// A thread's rows are `side` apart, and so are its columns. Neighbouring threads thus have neighbouring ones.
__global__ void multiply_patches(const float* M, const float* N, float* P, int Width) {
    __shared__ float ds_M[tile][side];
    __shared__ float ds_N[side][tile];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const int row = blockIdx.y * tile + ty, column = blockIdx.x * tile + tx;

    float sums[patch][patch] = {};
    for (int k0 = 0; k0 < Width; k0 += side) {
        for (int p = 0; p < tile; p += side) {
            ds_M[ty + p][tx] =
                row + p < Width && k0 + tx < Width ? M[size_t(row + p) * Width + k0 + tx] : -0.0f;
            ds_N[ty][tx + p] =
                k0 + ty < Width && column + p < Width ? N[size_t(k0 + ty) * Width + column + p] : 0;
        }
        __syncthreads();  // both tiles are whole
        for (int k = 0; k < side; k++) {
            float m[patch], n[patch];
            for (int i = 0; i < patch; i++) m[i] = ds_M[ty + i * side][k];
            for (int j = 0; j < patch; j++) n[j] = ds_N[k][tx + j * side];
            for (int i = 0; i < patch; i++) {
                for (int j = 0; j < patch; j++) sums[i][j] = fmaf(m[i], n[j], sums[i][j]);
            }
        }
        __syncthreads();  // everyone has read them before they are overwritten
    }

    for (int i = 0; i < patch; i++) {
        for (int j = 0; j < patch; j++) {
            if (row + i * side < Width && column + j * side < Width)
                P[size_t(row + i * side) * Width + column + j * side] = sums[i][j];
        }
    }
}

lab::Timing run_patches(const float* M, const float* N, float* P, int Width) {
    const int tiles = lab::ceil_div(Width, tile);
    const dim3 grid(tiles, tiles), block(side, side);
    load_kernel(multiply_patches);

    GpuTimer timer;
    multiply_patches<<<grid, block>>>(M, N, P, Width);
    return {timer.seconds(), grid, block};
}

}  // namespace matmul::ladder
