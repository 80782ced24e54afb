#include "tiled-matmul.h"

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int default_tile_width = 16;

// The product on the CPU, with the handout's loops.
void MatrixMulOnHostNaive(const float* M, const float* N, float* P, int Width) {
    const size_t width = Width;
    for (size_t i = 0; i < width; i++) {
        for (size_t j = 0; j < width; j++) {
            double sum = 0;
            for (size_t k = 0; k < width; k++) sum += double(M[i * width + k]) * N[k * width + j];
            P[i * width + j] = float(sum);
        }
    }
}

// A block computes one tile of P, an element a thread. It walks along M's rows and down N's columns a tile at
// a time, so each value that it fetches from global memory serves TILE_WIDTH threads.
template <int TILE_WIDTH>
__global__ void MatrixMulKernel(float* d_M, float* d_N, float* d_P, int Width) {
    //@@ Multiply through two tiles in shared memory, for any Width. Sum in one float, in ascending k.
    __shared__ float ds_M[TILE_WIDTH][TILE_WIDTH];
    __shared__ float ds_N[TILE_WIDTH][TILE_WIDTH];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const unsigned tiles = (Width + TILE_WIDTH - 1) / TILE_WIDTH;

    // With a block for each tile, these two loops run once. They count tiles, so that all threads of a block
    // reach every barrier, also those outside P.
    for (unsigned tile_y = blockIdx.y; tile_y < tiles; tile_y += gridDim.y) {
        for (unsigned tile_x = blockIdx.x; tile_x < tiles; tile_x += gridDim.x) {
            const int row = tile_y * TILE_WIDTH + ty, column = tile_x * TILE_WIDTH + tx;
            float sum = 0;
            for (int k0 = 0; k0 < Width; k0 += TILE_WIDTH) {
                // Past the edge, load zero. A plain 0 works too: -0 only keeps the sign of a zero result.
                ds_M[ty][tx] = row < Width && k0 + tx < Width ? d_M[size_t(row) * Width + k0 + tx] : -0.0f;
                ds_N[ty][tx] = k0 + ty < Width && column < Width ? d_N[size_t(k0 + ty) * Width + column] : 0;
                __syncthreads();  // both tiles are whole before anyone reads them
                for (int k = 0; k < TILE_WIDTH; k++) sum = fmaf(ds_M[ty][k], ds_N[k][tx], sum);
                __syncthreads();  // everyone has read them before they are overwritten
            }
            if (row < Width && column < Width) d_P[size_t(row) * Width + column] = sum;
        }
    }
    //@@
}

// M, N and P are in host memory.
template <int TILE_WIDTH>
static GpuSeconds multiply_in_tiles(const float* M, const float* N, float* P, int Width, dim3 grid) {
    GpuSeconds seconds{};
    load_kernel(MatrixMulKernel<TILE_WIDTH>);
    //@@ Allocate, copy M and N in, launch, copy P out and free. Fill in `seconds` with the help of GpuTimer.
    const size_t bytes = sizeof(float) * Width * Width;
    float *d_M, *d_N, *d_P;
    CUDA_CHECK(cudaMalloc(&d_M, bytes));
    CUDA_CHECK(cudaMalloc(&d_N, bytes));
    CUDA_CHECK(cudaMalloc(&d_P, bytes));

    GpuTimer copy_in;
    CUDA_CHECK(cudaMemcpy(d_M, M, bytes, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy(d_N, N, bytes, cudaMemcpyHostToDevice));
    seconds.transfers = copy_in.seconds();

    GpuTimer kernel;
    MatrixMulKernel<TILE_WIDTH><<<grid, dim3(TILE_WIDTH, TILE_WIDTH)>>>(d_M, d_N, d_P, Width);
    seconds.kernel = kernel.seconds();

    GpuTimer copy_out;
    CUDA_CHECK(cudaMemcpy(P, d_P, bytes, cudaMemcpyDeviceToHost));
    seconds.transfers += copy_out.seconds();

    for (float* matrix : {d_M, d_N, d_P}) CUDA_CHECK(cudaFree(matrix));
    //@@
    return seconds;
}

// The size of a shared array is fixed when compiling, so each tile width has a kernel of its own.
GpuSeconds MatrixMulOnDevice(const float* M, const float* N, float* P, int Width, int tile_width, dim3 grid) {
    switch (tile_width) {
        case 2: return multiply_in_tiles<2>(M, N, P, Width, grid);
        case 4: return multiply_in_tiles<4>(M, N, P, Width, grid);
        case 8: return multiply_in_tiles<8>(M, N, P, Width, grid);
        case 16: return multiply_in_tiles<16>(M, N, P, Width, grid);
        case 32: return multiply_in_tiles<32>(M, N, P, Width, grid);
        default: throw std::invalid_argument("TILE_WIDTH must be 2, 4, 8, 16 or 32");
    }
}

dim3 covering_grid(int Width, int tile_width) {
    const int tiles = (Width - 1) / tile_width + 1;
    return dim3(tiles, std::min(tiles, 65535));
}

void initialise(float* A, float* B, int Width) {
    int init = 1325;
    for (size_t i = 0; i < size_t(Width) * Width; i++) {
        init = 3125 * init % 6553;
        A[i] = float((init - 1000) % 6553);
        B[i] = float(init % 251);
    }
}

// The handout's inner loop walks down a column of N, and misses the cache at every step. With j innermost it
// walks along a row. Each element is still summed in ascending k.
void MatrixMulOnHost(const float* M, const float* N, float* P, int Width) {
    const size_t width = Width;
    for (size_t i = 0; i < width; i++) {
        std::vector<double> row(width);
        double* sums = row.data();
        for (size_t k = 0; k < width; k++) {
            const double factor = M[i * width + k];
            for (size_t j = 0; j < width; j++) sums[j] += factor * N[k * width + j];
        }
        for (size_t j = 0; j < width; j++) P[i * width + j] = float(sums[j]);
    }
}

bool verify(const float* A, const float* B, const float* C, int width) {
    const size_t n = width;
    bool passed = true;
    for (size_t i = 0; i < n && passed; i++) {
        std::vector<float> row(n);
        float* sums = row.data();
        for (size_t k = 0; k < n; k++) {
            for (size_t j = 0; j < n; j++) sums[j] = fmaf(A[i * n + k], B[k * n + j], sums[j]);
        }
        passed = std::equal(C + i * n, C + (i + 1) * n, sums, close_enough);
    }
    std::printf("TEST %s\n\n", passed ? "PASSED" : "FAILED");
    return passed;
}
