#include "game-of-life.h"

constexpr int blockDimSize = 16;

void compute(int* life, int* previous_life, int X_limit, int Y_limit) {
    const long pitch = Y_limit + 2L;
    for (long x = 0; x < X_limit; x++) {
        for (long y = 0; y < Y_limit; y++) previous_life[(x + 1) * pitch + y + 1] = life[x * Y_limit + y];
    }
    for (long x = 0; x < X_limit; x++) {
        for (long y = 0; y < Y_limit; y++) {
            const int* cell = &previous_life[(x + 1) * pitch + y + 1];
            const int neighbours = cell[-pitch - 1] + cell[-pitch] + cell[-pitch + 1] + cell[-1] + cell[1] +
                                   cell[pitch - 1] + cell[pitch] + cell[pitch + 1];
            life[x * Y_limit + y] = neighbours == 3 || (neighbours == 2 && *cell);
        }
    }
}

// Copies `src`, `width` rows of `height` cells, into the middle of `dst`. The padding is left alone.
__global__ void padded_matrix_copy(int* dst, int* src, int width, int height, int padding) {
    //@@ Copy each cell, in a way that is right for a grid of any size.
    const long pitch = height + 2L * padding;
    const long stride_x = long(gridDim.x) * blockDim.y, stride_y = long(gridDim.y) * blockDim.x;
    for (long x = long(blockIdx.x) * blockDim.y + threadIdx.y; x < width; x += stride_x) {
#pragma unroll 1  // most threads go round once, and unrolling would cost each of them a division
        for (long y = long(blockIdx.y) * blockDim.x + threadIdx.x; y < height; y += stride_y) {
            dst[(x + padding) * pitch + y + padding] = src[x * height + y];
        }
    }
    //@@
}

// One generation: reads `previous_life` and writes `life`.
__global__ void compute_on_gpu(int* life, int* previous_life, int X_limit, int Y_limit) {
    //@@ Apply the rule to each cell, in a way that is right for a grid of any size.
    // Cells that differ in y are neighbours in memory. So threadIdx.x, which counts fastest within a warp,
    // goes along y, and a warp's loads coalesce. A thread then strides on by the size of the whole grid.
    const long pitch = Y_limit + 2L;
    const long stride_x = long(gridDim.x) * blockDim.y, stride_y = long(gridDim.y) * blockDim.x;
    for (long x = long(blockIdx.x) * blockDim.y + threadIdx.y; x < X_limit; x += stride_x) {
#pragma unroll 1
        for (long y = long(blockIdx.y) * blockDim.x + threadIdx.x; y < Y_limit; y += stride_y) {
            const int* cell = &previous_life[(x + 1) * pitch + y + 1];
            const int neighbours = cell[-pitch - 1] + cell[-pitch] + cell[-pitch + 1] + cell[-1] + cell[1] +
                                   cell[pitch - 1] + cell[pitch] + cell[pitch + 1];
            life[x * Y_limit + y] = neighbours == 3 || (neighbours == 2 && *cell);
        }
    }
    //@@
}

double run_generations(int* life, int* previous_life, int X_limit, int Y_limit, int generations, dim3 grid,
                       dim3 block) {
    // A kernel is loaded at its first launch. Let that happen on an empty board, before the clock starts.
    padded_matrix_copy<<<1, block>>>(previous_life, life, 0, 0, 1);
    compute_on_gpu<<<1, block>>>(life, previous_life, 0, 0);

    GpuTimer timer;
    for (int generation = 0; generation < generations; generation++) {
        // Two launches, because no cell may change until every block has copied its share.
        padded_matrix_copy<<<grid, block>>>(previous_life, life, X_limit, Y_limit, 1);
        compute_on_gpu<<<grid, block>>>(life, previous_life, X_limit, Y_limit);
        check_launches();
    }
    return timer.seconds();
}
