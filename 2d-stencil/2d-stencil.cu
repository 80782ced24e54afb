#include "2d-stencil.h"

constexpr int blockDimSize = 8;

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

// Copies `src` into the middle of `dst`. The padding is left alone.
__global__ void padded_matrix_copy(double* dst, double* src, int X_limit, int Y_limit, int padding) {
    //@@ Copy each cell, in a way that is right for a grid of any size.
    const long pitch = X_limit + 2L * padding;
    const long stride_x = long(gridDim.x) * blockDim.x, stride_y = long(gridDim.y) * blockDim.y;
    for (long y = long(blockIdx.y) * blockDim.y + threadIdx.y; y < Y_limit; y += stride_y) {
#pragma unroll 1  // most threads go round once, and unrolling would cost each of them a division
        for (long x = long(blockIdx.x) * blockDim.x + threadIdx.x; x < X_limit; x += stride_x) {
            dst[(y + padding) * pitch + x + padding] = src[y * X_limit + x];
        }
    }
    //@@
}

// One step: reads `previous_matrix` and writes `matrix`. A cell becomes
// ((((centre + up) + down) + left) + right) * 0.2, in that order, since another order rounds differently.
__global__ void compute_on_gpu(double* matrix, double* previous_matrix, int X_limit, int Y_limit) {
    //@@ Update each cell, wrapping at the edges, in a way that is right for a grid of any size.
    const long pitch = X_limit + 2L;
    const double* old = previous_matrix + pitch + 1;  // the first cell inside the padding

    // threadIdx.x counts fastest within a warp and goes along a row, so a warp's loads coalesce.
    // A thread then strides on by the size of the whole grid.
    const long stride_x = long(gridDim.x) * blockDim.x, stride_y = long(gridDim.y) * blockDim.y;
    for (long y = long(blockIdx.y) * blockDim.y + threadIdx.y; y < Y_limit; y += stride_y) {
        const long up = y == 0 ? Y_limit - 1 : y - 1, down = y == Y_limit - 1 ? 0 : y + 1;
#pragma unroll 1
        for (long x = long(blockIdx.x) * blockDim.x + threadIdx.x; x < X_limit; x += stride_x) {
            const long left = x == 0 ? X_limit - 1 : x - 1, right = x == X_limit - 1 ? 0 : x + 1;
            const double sum = old[y * pitch + x] + old[up * pitch + x] + old[down * pitch + x] +
                               old[y * pitch + left] + old[y * pitch + right];
            matrix[y * X_limit + x] = sum * 0.2;
        }
    }
    //@@
}

DevicePlate::DevicePlate(double* host_matrix, int columns, int rows)
    : X_limit(columns),
      Y_limit(rows),
      matrix(allocate_grid_on_device(columns * rows), deallocate_grid_on_device) {
    copy_grid_to_device(host_matrix, matrix.get(), X_limit * Y_limit);
}

double DevicePlate::run_timesteps(int timesteps, dim3 grid, dim3 block) {
    const Memory previous(allocate_grid_on_device((X_limit + 2) * (Y_limit + 2)), deallocate_grid_on_device);

    // A kernel is loaded at its first launch. Let that happen on an empty plate, before the clock starts.
    padded_matrix_copy<<<1, block>>>(previous.get(), matrix.get(), 0, 0, 1);
    compute_on_gpu<<<1, block>>>(matrix.get(), previous.get(), 0, 0);

    GpuTimer timer;
    for (int step = 0; step < timesteps; step++) {
        // Two launches, because no cell may change until every block has copied its share.
        padded_matrix_copy<<<grid, block>>>(previous.get(), matrix.get(), X_limit, Y_limit, 1);
        compute_on_gpu<<<grid, block>>>(matrix.get(), previous.get(), X_limit, Y_limit);
        check_launches();
    }
    return timer.seconds();
}

void DevicePlate::copy_to(double* host_matrix) const {
    copy_grid_to_host(host_matrix, matrix.get(), X_limit * Y_limit);
}
