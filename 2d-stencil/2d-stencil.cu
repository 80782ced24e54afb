#include "2d-stencil.h"

constexpr int blockDimSize = 8;

// One step on the CPU, from `old` into `matrix`, both without padding. A cell becomes the mean of itself and
// its four neighbours. Keep the order of the sum, since another order rounds differently.
void compute(double* matrix, const double* old, int X_limit, int Y_limit) {
    const long pitch = X_limit;  // the length of a row of `old`; offsets may not fit an int
    for (int y = 0; y < Y_limit; y++) {
        for (int x = 0; x < X_limit; x++) {
            const int up = y == 0 ? Y_limit - 1 : y - 1, down = y == Y_limit - 1 ? 0 : y + 1;
            const int left = x == 0 ? X_limit - 1 : x - 1, right = x == X_limit - 1 ? 0 : x + 1;
            const double sum = old[y * pitch + x] + old[up * pitch + x] + old[down * pitch + x] +
                               old[y * pitch + left] + old[y * pitch + right];
            matrix[y * pitch + x] = sum * 0.2;
        }
    }
}

// One step on the GPU: reads `previous_matrix`, which is padded, and writes `matrix`.
__global__ void compute_on_gpu(double* matrix, double* previous_matrix, int X_limit, int Y_limit) {
    //@@ Do what compute does, for a grid of any size. Nothing fills the padding, so wrap the indices.
    // The same loops, but a thread starts at its own place in the grid, and steps by the size of the grid.
    // Threads run in groups of 32, called warps, counted along threadIdx.x first. Memory is fastest when a
    // warp touches neighbouring addresses, so threadIdx.x goes along a row.
    const int pitch = X_limit + 2;
    const double* old = previous_matrix + pitch + 1;  // the first cell inside the padding
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < Y_limit; y += gridDim.y * blockDim.y) {
        for (int x = blockIdx.x * blockDim.x + threadIdx.x; x < X_limit; x += gridDim.x * blockDim.x) {
            const int up = y == 0 ? Y_limit - 1 : y - 1, down = y == Y_limit - 1 ? 0 : y + 1;
            const int left = x == 0 ? X_limit - 1 : x - 1, right = x == X_limit - 1 ? 0 : x + 1;
            const double sum = old[y * pitch + x] + old[up * pitch + x] + old[down * pitch + x] +
                               old[y * pitch + left] + old[y * pitch + right];
            matrix[y * X_limit + x] = sum * 0.2;
        }
    }
    //@@
}

// Copies `src` into the middle of `dst`. The padding is left alone.
__global__ void padded_matrix_copy(double* dst, double* src, int X_limit, int Y_limit, int padding) {
    //@@ Copy each cell, in a way that is right for a grid of any size.
    const int pitch = X_limit + 2 * padding;
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < Y_limit; y += gridDim.y * blockDim.y) {
        for (int x = blockIdx.x * blockDim.x + threadIdx.x; x < X_limit; x += gridDim.x * blockDim.x) {
            dst[(y + padding) * pitch + x + padding] = src[y * X_limit + x];
        }
    }
    //@@
}

double* allocate_grid_on_device(int size) {
    double* matrix = nullptr;
    //@@ Make `matrix` point to room for `size` doubles on the GPU.
    CUDA_CHECK(cudaMalloc(&matrix, size * sizeof(double)));
    //@@
    return matrix;
}

void deallocate_grid_on_device(double* matrix) {
    //@@ Give that memory back. A destructor calls this, so it must not throw.
    cudaFree(matrix);
    //@@
}

void copy_grid_to_device(double* host_matrix, double* device_matrix, int size) {
    //@@ Copy `size` doubles from the host to the GPU.
    CUDA_CHECK(cudaMemcpy(device_matrix, host_matrix, size * sizeof(double), cudaMemcpyHostToDevice));
    //@@
}

void copy_grid_to_host(double* host_matrix, double* device_matrix, int size) {
    //@@ Copy `size` doubles from the GPU to the host.
    CUDA_CHECK(cudaMemcpy(host_matrix, device_matrix, size * sizeof(double), cudaMemcpyDeviceToHost));
    //@@
}

double run_timesteps(double* matrix, int X_limit, int Y_limit, int timesteps, dim3 grid, dim3 block) {
    double* previous_matrix = allocate_grid_on_device((X_limit + 2) * (Y_limit + 2));
    clamp_launch(grid, block, X_limit, Y_limit);  // drops the blocks outside the plate
    load_kernel(padded_matrix_copy);              // now, so that the loading is not timed
    load_kernel(compute_on_gpu);

    GpuTimer timer;
    for (int step = 0; step < timesteps; step++) {
        // Two launches, because no cell may change until every block has copied its share.
        padded_matrix_copy<<<grid, block>>>(previous_matrix, matrix, X_limit, Y_limit, 1);
        compute_on_gpu<<<grid, block>>>(matrix, previous_matrix, X_limit, Y_limit);
        check_launches();
    }
    const double seconds = timer.seconds();
    deallocate_grid_on_device(previous_matrix);
    return seconds;
}
