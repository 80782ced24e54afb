// Run it: ./MMScanCUDA 2000 16 --check --engine patches
//
// Patches of 4 by 4 at any B, so that each value from shared memory serves four sums. A block has just one
// thread for each patch. Thread (x, y) keeps the one at row 4y and column 4x in registers, as four float4.
#include <cmath>

#include "phases.h"

namespace mmscan::ladder {

// Row r of the thread's patch. A float4 must lie at a multiple of 16 bytes, so other B go float by float.
__device__ float4 load_row(const float* matrix, int r, int B) {
    const int i = 4 * threadIdx.y + r, j = 4 * threadIdx.x;
    if (B % 4 == 0) return *reinterpret_cast<const float4*>(&matrix[i * B + j]);
    const auto at = [&](int c) { return i < B && j + c < B ? matrix[i * B + j + c] : 0; };
    return {at(0), at(1), at(2), at(3)};
}

__device__ void store_row(float* matrix, int r, int B, float4 row) {
    const int i = 4 * threadIdx.y + r, j = 4 * threadIdx.x;
    const float values[] = {row.x, row.y, row.z, row.w};
    if (B % 4 == 0) *reinterpret_cast<float4*>(&matrix[i * B + j]) = row;
    for (int c = 0; c < 4; c++) {
        if (B % 4 != 0 && i < B && j + c < B) matrix[i * B + j + c] = values[c];
    }
}

__device__ void add_product(float4& sum, float a, float4 b) {
    sum = {fmaf(a, b.x, sum.x), fmaf(a, b.y, sum.y), fmaf(a, b.z, sum.z), fmaf(a, b.w, sum.w)};
}

// The threads pass their patches of both operands through shared memory.
__device__ void multiply_by(float4 (&product)[4], const float* matrix, int B) {
    extern __shared__ float4 left[];
    const int side = blockDim.x, pitch = side + 1;  // the spare float4 moves each row to other banks
    const int i = 4 * threadIdx.y, j = threadIdx.x;
    float4 *right = left + 4 * side * pitch, down[4];
    for (int r = 0; r < 4; r++) down[r] = load_row(matrix, r, B);
    for (int r = 0; r < 4; r++) left[(i + r) * pitch + j] = product[r], right[(i + r) * pitch + j] = down[r];
    __syncthreads();  // both operands are whole
    for (float4& row : product) row = {};
    for (int k = 0; k < side; k++) {
        for (int r = 0; r < 4; r++) down[r] = right[(4 * k + r) * pitch + j];
        for (int r = 0; r < 4; r++) {
            const float4 across = left[(i + r) * pitch + k];
            const float factors[] = {across.x, across.y, across.z, across.w};
            for (int c = 0; c < 4; c++) add_product(product[r], factors[c], down[c]);
        }
    }
    __syncthreads();  // everyone has read them before they are overwritten
}

// Scans this block's run of X. It goes on from `start`, and writes Y and `total`, where those are not null.
__device__ inline void scan_run(const float* X, const float* start, float* Y, float* total, int N, int B) {
    const long g = blockIdx.x, first = g * N / gridDim.x, end = (g + 1) * N / gridDim.x, size = B * B;
    float4 product[4];
    for (int r = 0; r < 4; r++) product[r] = load_row(start ? start : X + first * size, r, B);
    for (long n = first; n < end; n++) {
        if (start || n > first) multiply_by(product, X + n * size, B);
        for (int r = 0; Y && r < 4; r++) store_row(Y + n * size, r, B, product[r]);
    }
    for (int r = 0; total && r < 4; r++) store_row(total, r, B, product[r]);
}

__global__ void __launch_bounds__(1024) Phase_1(const float* X, float* R1, int N, int B) {
    scan_run(X, nullptr, nullptr, R1 + long(blockIdx.x) * B * B, N, B);
}

__global__ void __launch_bounds__(1024) Phase_2(const float* R1, float* R2, int runs, int B) {
    scan_run(R1, nullptr, R2, nullptr, runs, B);
}

__global__ void __launch_bounds__(1024) Phase_3(const float* X, const float* R2, float* Y, int N, int B) {
    scan_run(X, blockIdx.x > 0 ? R2 + (blockIdx.x - 1L) * B * B : nullptr, Y, nullptr, N, B);
}

Times run_patches(const float* X, float* Y, int N, int B) {
    // 2N / runs + runs products have to be made one after another, which is fewest with this many runs.
    const int runs = std::min({N, int(std::sqrt(2.0 * N)), most_runs});
    const int side = lab::ceil_div(B, 4), bytes = prepare_phases(side);
    const DeviceBuffer<float> R1(size_t(runs) * B * B), R2(size_t(runs) * B * B);
    const dim3 block(side, side);
    Times times;
    times.phase_1 = timed([&] { Phase_1<<<runs, block, bytes>>>(X, R1.get(), N, B); });
    times.phase_2 = timed([&] { Phase_2<<<1, block, bytes>>>(R1.get(), R2.get(), runs, B); });
    times.phase_3 = timed([&] { Phase_3<<<runs, block, bytes>>>(X, R2.get(), Y, N, B); });
    times.launch = {{runs, 1}, {side, side}};
    return times;
}

}  // namespace mmscan::ladder
