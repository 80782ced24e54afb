#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "mmscan.h"

// The scan on the CPU: each Y[n] is the one before it times X[n].
void MMScan(const float* X, float* Y, int N, int B) {
    const long size = long(B) * B;  // the floats in a matrix; offsets may not fit an int
    std::copy(X, X + size, Y);
    for (int n = 1; n < N; n++) {
        const float *left = Y + (n - 1) * size, *right = X + n * size;
        for (int i = 0; i < B; i++) {
            float* row = Y + n * size + i * B;
            std::fill(row, row + B, 0.0f);
            for (int k = 0; k < B; k++) {
                for (int j = 0; j < B; j++) row[j] += left[i * B + k] * right[k * B + j];
            }
        }
    }
}

//@@ Device code that the three phases share, such as multiplying two matrices in shared memory.
// The N matrices are cut into one run for each block. Run g begins here, and ends where run g + 1 begins.
__device__ int start_of_run(int g, int N) { return int(long(g) * N / gridDim.x); }

// The whole block copies a matrix. Neighbouring threads take neighbouring elements, so the accesses coalesce.
__device__ void copy_matrix(float* to, const float* from, int B) {
    const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;
    if (B % 32 == 0) {  // at the course's sizes, use float4, which moves four floats at once
        for (int e = thread; e < B * B / 4; e += threads) ((float4*)to)[e] = ((const float4*)from)[e];
    } else {
        for (int e = thread; e < B * B; e += blockDim.x * blockDim.y) to[e] = from[e];
    }
}

// Multiplies the running product by `matrix`. Shared memory holds three matrices: the first two take turns as
// the product and the result, and the third gets a copy of `matrix`. A thread sums PATCH by PATCH elements at
// a time, so that each value that it reads serves PATCH sums. Read it with PATCH = 1 first: that is the
// ordinary product.
template <int PATCH>
__device__ void multiply_in_patches(float* shared, int turn, const float* matrix, int B) {
    float *product = shared + turn * B * B, *result = shared + (1 - turn) * B * B;
    float* factor = shared + 2 * B * B;
    copy_matrix(factor, matrix, B);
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

// At the course's two sizes, a B that is known when compiling lets nvcc unroll the loops and widen the loads.
__device__ void multiply_by(float* shared, int& turn, const float* matrix, int B) {
    switch (B) {
        case 32: multiply_in_patches<2>(shared, turn, matrix, 32); break;
        case 64: multiply_in_patches<4>(shared, turn, matrix, 64); break;
        default: multiply_in_patches<1>(shared, turn, matrix, B);
    }
    turn = 1 - turn;
}
//@@

// __launch_bounds__ makes nvcc leave enough registers for the largest block, of 32 by 32 threads.
__global__ void __launch_bounds__(1024) Phase_1(const float* X_GPU, float* R1_GPU, int N, int B) {
    //@@ Block g multiplies its run of about N / gridDim.x matrices together, into matrix g of R1_GPU.
    extern __shared__ __align__(16) float shared[];  // sized by the launch, and aligned for float4
    const int g = blockIdx.x, first = start_of_run(g, N), end = start_of_run(g + 1, N);
    const long size = B * B;
    int turn = 0;  // which matrix of `shared` is the running product
    // multiply_by has the barriers. If it is never called, a thread copies out only what it has copied in.
    copy_matrix(shared, X_GPU + first * size, B);
    for (int n = first + 1; n < end; n++) multiply_by(shared, turn, X_GPU + n * size, B);
    copy_matrix(R1_GPU + g * size, shared + turn * size, B);
    //@@
}

__global__ void __launch_bounds__(1024) Phase_2(const float* R1_GPU, float* R2_GPU, int runs, int B) {
    //@@ One block scans the `runs` matrices of R1_GPU into R2_GPU.
    extern __shared__ __align__(16) float shared[];
    const long size = B * B;
    int turn = 0;
    copy_matrix(shared, R1_GPU, B);
    for (int g = 0; g < runs; g++) {
        if (g > 0) multiply_by(shared, turn, R1_GPU + g * size, B);
        copy_matrix(R2_GPU + g * size, shared + turn * size, B);
    }
    //@@
}

__global__ void __launch_bounds__(1024)
    Phase_3(const float* X_GPU, const float* R2_GPU, float* Y_GPU, int N, int B) {
    //@@ Block g scans its run into Y_GPU, starting from R2_GPU[g - 1]. Block 0 starts from nothing.
    extern __shared__ __align__(16) float shared[];
    const int g = blockIdx.x, first = start_of_run(g, N), end = start_of_run(g + 1, N);
    const long size = B * B;
    int turn = 0;
    copy_matrix(shared, g > 0 ? R2_GPU + (g - 1) * size : X_GPU, B);
    for (int n = first; n < end; n++) {
        if (n > 0) multiply_by(shared, turn, X_GPU + n * size, B);
        copy_matrix(Y_GPU + n * size, shared + turn * size, B);
    }
    //@@
}

// X and Y are in host memory. X_GPU and Y_GPU hold N matrices each, and R1_GPU and R2_GPU one for each run.
PartSeconds MMScanCUDA(const float* X, float* Y, int N, int B, int blocks, int side) {
    PartSeconds seconds{};
    const int runs = std::min(blocks, N);  // so that no run is empty
    load_kernel(Phase_1);
    load_kernel(Phase_2);
    load_kernel(Phase_3);
    // Phases 1 and 3 get `runs` blocks. Every block has `side` x `side` threads.
    //@@ Allocate, copy X in, launch the phases, copy Y out and free. Time each into `seconds` by a GpuTimer.
    const size_t matrix_bytes = sizeof(float) * B * B, shared_bytes = 3 * matrix_bytes;
    float *X_GPU, *Y_GPU, *R1_GPU, *R2_GPU;
    CUDA_CHECK(cudaMalloc(&X_GPU, N * matrix_bytes));
    CUDA_CHECK(cudaMalloc(&Y_GPU, N * matrix_bytes));
    CUDA_CHECK(cudaMalloc(&R1_GPU, runs * matrix_bytes));
    CUDA_CHECK(cudaMalloc(&R2_GPU, runs * matrix_bytes));
    // Above 48 KB of shared memory, which means above B = 64, a kernel has to ask for it.
    for (const void* kernel : {(const void*)Phase_1, (const void*)Phase_2, (const void*)Phase_3})
        CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    const dim3 block(side, side);

    GpuTimer copy_in;
    CUDA_CHECK(cudaMemcpy(X_GPU, X, N * matrix_bytes, cudaMemcpyHostToDevice));
    seconds.copy_in = copy_in.seconds();

    GpuTimer phase_1;
    Phase_1<<<runs, block, shared_bytes>>>(X_GPU, R1_GPU, N, B);
    seconds.phase_1 = phase_1.seconds();

    GpuTimer phase_2;
    Phase_2<<<1, block, shared_bytes>>>(R1_GPU, R2_GPU, runs, B);
    seconds.phase_2 = phase_2.seconds();

    GpuTimer phase_3;
    Phase_3<<<runs, block, shared_bytes>>>(X_GPU, R2_GPU, Y_GPU, N, B);
    seconds.phase_3 = phase_3.seconds();

    GpuTimer copy_out;
    CUDA_CHECK(cudaMemcpy(Y, Y_GPU, N * matrix_bytes, cudaMemcpyDeviceToHost));
    seconds.copy_out = copy_out.seconds();

    for (float* array : {X_GPU, Y_GPU, R1_GPU, R2_GPU}) CUDA_CHECK(cudaFree(array));
    //@@
    return seconds;
}
