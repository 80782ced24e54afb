#include "tiled-matmul.h"

#include <algorithm>
#include <cstdio>
#include <vector>

constexpr int default_tile_width = 16;

// A block computes one tile of P, an element a thread. It walks along M's rows and down N's columns a tile at
// a time, so each value that it fetches from global memory serves TILE_WIDTH threads.
template <int TILE_WIDTH>
__global__ void MatrixMulKernel(float* d_M, float* d_N, float* d_P, int Width) {
    //@@ Multiply through two tiles in shared memory, in a way that is right for any Width and any grid.
    __shared__ float ds_M[TILE_WIDTH][TILE_WIDTH];
    __shared__ float ds_N[TILE_WIDTH][TILE_WIDTH];
    const int tx = threadIdx.x, ty = threadIdx.y;
    const unsigned tiles = (Width + TILE_WIDTH - 1) / TILE_WIDTH;

    // The loops count tiles, so that all threads of a block reach every barrier, also those outside P.
    for (unsigned tile_y = blockIdx.y; tile_y < tiles; tile_y += gridDim.y) {
        for (unsigned tile_x = blockIdx.x; tile_x < tiles; tile_x += gridDim.x) {
            const int row = tile_y * TILE_WIDTH + ty, column = tile_x * TILE_WIDTH + tx;
            float sum = 0;
            for (int k0 = 0; k0 < Width; k0 += TILE_WIDTH) {
                // Past the edge the tiles hold zeros. Adding -0 * 0 changes no sum, not even its sign.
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

// The size of a shared array is fixed when compiling, so each tile width has a kernel of its own.
static void launch(float* d_M, float* d_N, float* d_P, int Width, int tile_width, dim3 grid) {
    const dim3 block(tile_width, tile_width);
    switch (tile_width) {
        case 2: MatrixMulKernel<2><<<grid, block>>>(d_M, d_N, d_P, Width); break;
        case 4: MatrixMulKernel<4><<<grid, block>>>(d_M, d_N, d_P, Width); break;
        case 8: MatrixMulKernel<8><<<grid, block>>>(d_M, d_N, d_P, Width); break;
        case 16: MatrixMulKernel<16><<<grid, block>>>(d_M, d_N, d_P, Width); break;
        case 32: MatrixMulKernel<32><<<grid, block>>>(d_M, d_N, d_P, Width); break;
        default: throw std::invalid_argument("TILE_WIDTH must be 2, 4, 8, 16 or 32");
    }
    check_launches();
}

dim3 covering_grid(int Width, int tile_width) {
    const int tiles = (Width - 1) / tile_width + 1;
    return dim3(tiles, std::min(tiles, 65535));
}

GpuSeconds MatrixMulOnDevice(const float* M, const float* N, float* P, int Width, int tile_width, dim3 grid) {
    const size_t count = size_t(Width) * Width;
    DeviceBuffer<float> d_M(count), d_N(count), d_P(count);
    // A kernel is loaded at its first launch. Let that happen on empty matrices, before any clock starts.
    launch(d_M.get(), d_N.get(), d_P.get(), 0, tile_width, 1);

    GpuTimer copy_in;
    d_M.upload(M);
    d_N.upload(N);
    const double copy_in_seconds = copy_in.seconds();

    GpuTimer kernel;
    launch(d_M.get(), d_N.get(), d_P.get(), Width, tile_width, grid);
    const double kernel_seconds = kernel.seconds();

    GpuTimer copy_out;
    d_P.download(P);
    return {kernel_seconds, copy_in_seconds + copy_out.seconds()};
}

void initialise(float* A, float* B, int Width) {
    int init = 1325;
    for (size_t i = 0; i < size_t(Width) * Width; i++) {
        init = 3125 * init % 6553;
        A[i] = float((init - 1000) % 6553);
        B[i] = float(init % 251);
    }
}

// The handout's loops. The inner one walks down a column of N, and misses the cache at every step.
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

// With j innermost it walks along a row of N. Each element is still summed in ascending k.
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
