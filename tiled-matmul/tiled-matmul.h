// The product P = M * N of two matrices of Width by Width floats, each stored row by row.
#pragma once

#include "common/device/cuda_helpers.h"
#include "program/tolerance.h"

extern const int default_tile_width;

// The handout's input.
void initialise(float* A, float* B, int Width);

// The CPU's product, summed in double. Both give the same floats; they differ in the order of their loops.
void MatrixMulOnHost(const float* M, const float* N, float* P, int Width);
void MatrixMulOnHostNaive(const float* M, const float* N, float* P, int Width);

// Compares each element of C with a float sum in ascending k, and prints the verdict.
bool verify(const float* A, const float* B, const float* C, int width);

struct GpuSeconds {
    double kernel;
    double transfers;  // the three copies together
};

// A block for each tile of P, as far as CUDA allows.
dim3 covering_grid(int Width, int tile_width);

// Copies M and N to the device, multiplies them there, and copies P back.
GpuSeconds MatrixMulOnDevice(const float* M, const float* N, float* P, int Width, int tile_width, dim3 grid);
