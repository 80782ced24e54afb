// --strided: the scan of mmscan.cu with one change, copy_by_columns, whose loads do not coalesce. All else
// has to stay as it is there, so that the difference in time is the price of those loads.
#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "engines.h"

namespace mmscan {
namespace {

__device__ void copy_matrix(float* to, const float* from, int B) {
    const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
    if (B % 32 == 0) {  // at the course's sizes, four floats at a time
        for (int e = thread; e < B * B / 4; e += threads) ((float4*)to)[e] = ((const float4*)from)[e];
    } else {
        for (int e = thread; e < B * B; e += blockDim.x * blockDim.y) to[e] = from[e];
    }
}

// The same, but neighbouring threads go down a column, so their addresses are a whole row apart.
__device__ void copy_by_columns(float* to, const float* from, int B) {
    const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
    if (B % 32 == 0) {
        for (int e = thread; e < B * B / 4; e += threads)
            ((float4*)to)[e % B * (B / 4) + e / B] = ((const float4*)from)[e % B * (B / 4) + e / B];
    } else {
        for (int e = thread; e < B * B; e += blockDim.x * blockDim.y)
            to[e % B * B + e / B] = from[e % B * B + e / B];
    }
}

template <int PATCH>
__device__ void multiply_in_patches(float* shared, int turn, const float* matrix, int B) {
    float *product = shared + turn * B * B, *result = shared + (1 - turn) * B * B;
    float* factor = shared + 2 * B * B;
    copy_by_columns(factor, matrix, B);
    __syncthreads();  // both operands are whole
    for (int i = PATCH * threadIdx.y; i < B; i += PATCH * blockDim.y) {
        for (int j = PATCH * threadIdx.x; j < B; j += PATCH * blockDim.x) {
            float sum[PATCH][PATCH] = {};
#pragma unroll 16  // so that the loads for later k can start early
            for (int k = 0; k < B; k++) {
                for (int r = 0; r < PATCH; r++) {
                    for (int c = 0; c < PATCH; c++)
                        sum[r][c] = fmaf(product[(i + r) * B + k], factor[k * B + j + c], sum[r][c]);
                }
            }
            for (int r = 0; r < PATCH; r++) {
                for (int c = 0; c < PATCH; c++) result[(i + r) * B + j + c] = sum[r][c];
            }
        }
    }
    __syncthreads();  // the result is whole, and nobody still reads the operands
}

__device__ void multiply_by(float* shared, int& turn, const float* matrix, int B) {
    switch (B) {
        case 32: multiply_in_patches<2>(shared, turn, matrix, 32); break;
        case 64: multiply_in_patches<4>(shared, turn, matrix, 64); break;
        default: multiply_in_patches<1>(shared, turn, matrix, B);
    }
    turn = 1 - turn;
}

// Any of the three phases. Block g scans its run of X, from starts[g - 1] if there are `starts`. It writes
// each product into Y, or only the last into totals[g].
__global__ void __launch_bounds__(1024)
    scan_runs_strided(const float* X, const float* starts, float* Y, float* totals, int N, int B) {
    extern __shared__ __align__(16) float shared[];
    const long g = blockIdx.x, size = B * B;
    const int first = int(g * N / gridDim.x), end = int((g + 1) * N / gridDim.x);
    const bool continues = starts != nullptr && g > 0;
    int turn = 0;
    copy_matrix(shared, continues ? starts + (g - 1) * size : X + first * size, B);
    for (int n = first; n < end; n++) {
        if (continues || n > first) multiply_by(shared, turn, X + n * size, B);
        if (Y != nullptr) copy_matrix(Y + n * size, shared + turn * size, B);
    }
    if (totals != nullptr) copy_matrix(totals + g * size, shared + turn * size, B);
}

}  // namespace

Times strided_phases(const float* X, float* Y, Size size, CourseShape shape) {
    const int runs = std::min(shape.blocks, size.n), bytes = int(Size{3, size.b}.bytes());
    const DeviceBuffer<float> R1(runs * size.matrix_floats()), R2(runs * size.matrix_floats());
    const dim3 block(shape.side, shape.side);
    CUDA_CHECK(cudaFuncSetAttribute(scan_runs_strided, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    const auto phase = [&](int blocks, const float* in, const float* starts, float* out, float* totals,
                           int n) {
        GpuTimer timer;
        scan_runs_strided<<<blocks, block, bytes>>>(in, starts, out, totals, n, size.b);
        return timer.seconds();
    };
    Times times;
    times.phase_1 = phase(runs, X, nullptr, nullptr, R1.get(), size.n);
    times.phase_2 = phase(1, R1.get(), nullptr, R2.get(), nullptr, runs);
    times.phase_3 = phase(runs, X, R2.get(), Y, nullptr, size.n);
    times.launch = {{shape.blocks, 1}, {shape.side, shape.side}};
    return times;
}

}  // namespace mmscan
