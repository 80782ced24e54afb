#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "mmscan.h"

void MMScan(const float* X, float* Y, int N, int B) {
    const long size = long(B) * B;
    std::copy(X, X + size, Y);
    for (long n = 1; n < N; n++) {
        const float *left = Y + (n - 1) * size, *right = X + n * size;
        for (long i = 0; i < B; i++) {
            float* row = Y + n * size + i * B;
            std::fill(row, row + B, 0.0f);
            for (long k = 0; k < B; k++) {
                for (long j = 0; j < B; j++) row[j] += left[i * B + k] * right[k * B + j];
            }
        }
    }
}

//@@ Device code that the three phases share. A block has room for three matrices in shared memory.
// Thread (x, y) owns rows y, y + S, ... and columns x, x + S, ... of a matrix. threadIdx.x counts fastest
// within a warp, so its threads touch neighbouring floats: the accesses coalesce. Strided, they are B apart.
__device__ void copy_matrix(float* to, const float* from, int B, bool strided = false) {
    for (int i = threadIdx.y; i < B; i += blockDim.y) {
        for (int j = threadIdx.x; j < B; j += blockDim.x) {
            const int element = strided ? j * B + i : i * B + j;
            to[element] = from[element];
        }
    }
}

// A block's running product, in shared memory. All of its threads make each call together.
class RunningProduct {
  public:
    __device__ RunningProduct(const float* first, int side) : B(side) {
        extern __shared__ float shared[];
        product = shared;
        next = product + B * B;
        factor = next + B * B;
        copy_matrix(product, first, B);
    }

    __device__ void multiply_by(const float* matrix, bool strided) {
        copy_matrix(factor, matrix, B, strided);
        __syncthreads();  // both operands are whole
        for (int i = threadIdx.y; i < B; i += blockDim.y) {
            for (int j = threadIdx.x; j < B; j += blockDim.x) {
                float sum = 0;
                for (int k = 0; k < B; k++) sum = fmaf(product[i * B + k], factor[k * B + j], sum);
                next[i * B + j] = sum;
            }
        }
        __syncthreads();  // nobody still reads the operands, which the next call overwrites
        float* const spare = product;
        product = next;
        next = spare;
    }

    // A thread reads back only the elements that it owns, so this needs no barrier.
    __device__ void store(float* matrix) const { copy_matrix(matrix, product, B); }

  private:
    int B;
    float *product, *next, *factor;
};
//@@

// Block g has the matrices from g * N / runs up to (g + 1) * N / runs. Blocks from `runs` on have none.
__global__ void Phase_1(const float* X_GPU, float* R1_GPU, int N, int B, int runs, bool strided) {
    //@@ Multiply this block's matrices together into R1_GPU[g].
    const long g = blockIdx.x, size = B * B;
    if (g >= runs) return;
    const long first = g * N / runs, end = (g + 1) * N / runs;
    RunningProduct product(X_GPU + first * size, B);
    for (long n = first + 1; n < end; n++) product.multiply_by(X_GPU + n * size, strided);
    product.store(R1_GPU + g * size);
    //@@
}

__global__ void Phase_2(const float* R1_GPU, float* R2_GPU, int B, int runs, bool strided) {
    //@@ With one block, scan the `runs` matrices of R1_GPU into R2_GPU.
    const long size = B * B;
    if (runs == 0) return;
    RunningProduct product(R1_GPU, B);
    for (long g = 0; g < runs; g++) {
        if (g > 0) product.multiply_by(R1_GPU + g * size, strided);
        product.store(R2_GPU + g * size);
    }
    //@@
}

__global__ void Phase_3(const float* X_GPU, const float* R2_GPU, float* Y_GPU, int N, int B, int runs,
                        bool strided) {
    //@@ Scan this block's matrices into Y_GPU, starting from R2_GPU[g - 1]. Block 0 starts from nothing.
    const long g = blockIdx.x, size = B * B;
    if (g >= runs) return;
    const long first = g * N / runs, end = (g + 1) * N / runs;
    RunningProduct product(g > 0 ? R2_GPU + (g - 1) * size : X_GPU, B);
    for (long n = first; n < end; n++) {
        if (n > 0) product.multiply_by(X_GPU + n * size, strided);
        product.store(Y_GPU + n * size);
    }
    //@@
}

template <class Work>
static double timed(Work work) {
    GpuTimer timer;
    work();
    return timer.seconds();
}

PartSeconds MMScanCUDA(const float* X, float* Y, int N, int B, int blocks, int side, bool strided) {
    const size_t size = size_t(B) * B, shared = 3 * size * sizeof(float);
    DeviceBuffer<float> x(N * size), y(N * size), r1(blocks * size), r2(blocks * size);
    float *X_GPU = x.get(), *Y_GPU = y.get(), *R1_GPU = r1.get(), *R2_GPU = r2.get();
    const dim3 block(side, side);
    const int runs = std::min(blocks, N);

    if (B > 64) {  // a kernel has to ask for more than 48 KB
        for (const void* kernel : {(const void*)Phase_1, (const void*)Phase_2, (const void*)Phase_3})
            CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    }
    // A kernel is loaded at its first launch. Let that happen with no runs, before the clock starts.
    Phase_1<<<1, block, shared>>>(X_GPU, R1_GPU, N, B, 0, strided);
    Phase_2<<<1, block, shared>>>(R1_GPU, R2_GPU, B, 0, strided);
    Phase_3<<<1, block, shared>>>(X_GPU, R2_GPU, Y_GPU, N, B, 0, strided);

    return {timed([&] { x.upload(X); }),
            timed([&] { Phase_1<<<blocks, block, shared>>>(X_GPU, R1_GPU, N, B, runs, strided); }),
            timed([&] { Phase_2<<<1, block, shared>>>(R1_GPU, R2_GPU, B, runs, strided); }),
            timed([&] { Phase_3<<<blocks, block, shared>>>(X_GPU, R2_GPU, Y_GPU, N, B, runs, strided); }),
            timed([&] { y.download(Y); })};
}
