#include "game-of-life.h"

constexpr int blockDimSize = 16;

// One generation on the CPU: copy the board inside the dead border, then apply the rule to each cell.
void compute(int* life, int* previous_life, int X_limit, int Y_limit) {
    const size_t pitch = Y_limit + 2u;  // the length of a padded row; offsets may not fit an int
    for (int x = 0; x < X_limit; x++) {
        for (int y = 0; y < Y_limit; y++) {
            previous_life[(x + 1) * pitch + y + 1] = life[size_t(x) * Y_limit + y];
        }
    }
    for (int x = 0; x < X_limit; x++) {
        for (int y = 0; y < Y_limit; y++) {
            const int* cell = &previous_life[(x + 1) * pitch + y + 1];
            const int *above = cell - pitch, *below = cell + pitch;
            const int neighbours =
                above[-1] + above[0] + above[1] + cell[-1] + cell[1] + below[-1] + below[0] + below[1];
            life[size_t(x) * Y_limit + y] = cell[0] ? neighbours == 2 || neighbours == 3 : neighbours == 3;
        }
    }
}

// Copies `src` into the middle of `dst`, and leaves the padding alone. The names are the course's: `width`
// counts rows, and `height` the cells of a row.
__global__ void padded_matrix_copy(int* dst, int* src, int width, int height, int padding) {
    //@@ Copy each cell, in a way that is right for a grid of any size. Let threadIdx.x pick the column.
    // The same loops, but a thread starts at its own place in the grid, and steps by the size of the grid.
    // Threads run in groups of 32, called warps, counted along threadIdx.x first. Memory is fastest when a
    // warp touches neighbouring addresses, so threadIdx.x goes along a row.
    const size_t pitch = height + 2u * padding;
    for (int x = blockIdx.y * blockDim.y + threadIdx.y; x < width; x += gridDim.y * blockDim.y) {
        for (int y = blockIdx.x * blockDim.x + threadIdx.x; y < height; y += gridDim.x * blockDim.x) {
            dst[(x + padding) * pitch + y + padding] = src[size_t(x) * height + y];
        }
    }
    //@@
}

// One generation: reads `previous_life` and writes `life`.
__global__ void compute_on_gpu(int* life, int* previous_life, int X_limit, int Y_limit) {
    //@@ Apply the rule to each cell, in a way that is right for a grid of any size.
    const size_t pitch = Y_limit + 2u;
    for (int x = blockIdx.y * blockDim.y + threadIdx.y; x < X_limit; x += gridDim.y * blockDim.y) {
        for (int y = blockIdx.x * blockDim.x + threadIdx.x; y < Y_limit; y += gridDim.x * blockDim.x) {
            const int* cell = &previous_life[(x + 1) * pitch + y + 1];
            const int *above = cell - pitch, *below = cell + pitch;
            const int neighbours =
                above[-1] + above[0] + above[1] + cell[-1] + cell[1] + below[-1] + below[0] + below[1];
            life[size_t(x) * Y_limit + y] = cell[0] ? neighbours == 2 || neighbours == 3 : neighbours == 3;
        }
    }
    //@@
}

double run_generations(int* life, int* previous_life, int X_limit, int Y_limit, int generations, dim3 grid,
                       dim3 block) {
    // The board's x counts rows, and CUDA's x should run along a row. So the grid's axes trade places.
    grid = dim3(grid.y, grid.x);
    clamp_launch(grid, block, Y_limit, X_limit);  // drops the blocks outside the board
    load_kernel(padded_matrix_copy);              // now, so that the loading is not timed
    load_kernel(compute_on_gpu);

    GpuTimer timer;
    for (int generation = 0; generation < generations; generation++) {
        // Two launches, because no cell may change until every block has copied its share.
        padded_matrix_copy<<<grid, block>>>(previous_life, life, X_limit, Y_limit, 1);
        compute_on_gpu<<<grid, block>>>(life, previous_life, X_limit, Y_limit);
        check_launches();
    }
    return timer.seconds();
}
