// Kernels whose lanes part ways, and some whose lanes do not. lanes.csv has Nsight Compute's share of busy
// lanes for them, from an H100, and take-counts takes that again.
#include <initializer_list>

constexpr int blocks = 4, threads = 128, n = blocks * threads;

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned scramble(unsigned x) {
    x *= 2654435761u;
    return (x ^ x >> 15) * 2246822519u >> 8;
}
__device__ float work(float x, int turns) {
    for (int i = 0; i < turns; i++) x = sinf(x) + 0.5f;
    return x;
}

__global__ void straight(const float* in, float* out, int) { out[thread()] = 2 * in[thread()] + 1; }

__global__ void guarded(const float* in, float* out, int turns) {
    if (thread() < n - 13) out[thread()] = work(in[thread()], turns);
}

__global__ void one_lane(const float* in, float* out, int) {
    float x = in[thread()];
    if (threadIdx.x % 32 == 0) x = work(x, 2000);
    out[thread()] = x;
}

__global__ void one_warp(const float* in, float* out, int turns) {
    float x = in[thread()];
    if (threadIdx.x < 32) x = work(x, turns);
    out[thread()] = x;
}

__global__ void odd_and_even(const float* in, float* out, int turns) {
    float x = in[thread()];
    if (thread() % 2) {
        for (int i = 0; i < turns; i++) x = sinf(x) + 1;
    } else {
        for (int i = 0; i < turns; i++) x = cosf(x) * 0.5f;
    }
    out[thread()] = x;
}

__global__ void four_ways(const float* in, float* out, int turns) {
    float x = in[thread()];
    for (int i = 0; i < turns; i++) {
        switch (scramble(thread() + i) % 4) {
            case 0: x = sinf(x); break;
            case 1: x = logf(x * x + 2); break;
            case 2: x = atanf(x); break;
            default: x = cosf(x);
        }
    }
    out[thread()] = x;
}

__global__ void no_loop(const float* in, float* out, int) {
    float x = in[thread()];
    if (thread() % 8 == 0) x = powf(cosf(sinf(x) + 1) + 2, logf(x + 3)) + tanf(x) + atan2f(x, 3);
    out[thread()] = x;
}

__global__ void triangle(const float* in, float* out, int) {
    out[thread()] = work(in[thread()], threadIdx.x % 32 * 4);
}

__global__ void mandelbrot(const float*, float* out, int turns) {
    const int row = thread() / 32;
    const float real = threadIdx.x % 32 / 12.f - 2, imaginary = row / 14.f;
    float x = 0, y = 0;
    int i = 0;
    for (; i < 4 * turns && x * x + y * y < 4; i++) {
        const float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    out[thread()] = i;
}

__global__ void collatz(const float*, float* out, int) {
    int steps = 0;
    for (unsigned x = thread() + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
    out[thread()] = steps;
}

__global__ void sparse_rows(const float* in, float* out, int) {
    const unsigned length = scramble(thread()) % 16 ? 4 : 200;
    float sum = 0;
    for (unsigned i = 0; i < length; i++) sum += in[scramble(thread() + i) % n];
    out[thread()] = sum;
}

__global__ void short_arms(const float* in, float* out, int turns) {
    float most = 0, sum = 0;
    for (int i = 0; i < turns; i++) {
        const float x = in[(thread() + i * 37) % n];
        if (x > most) most = x;
        sum += x > 0.5f ? x : -x;
    }
    out[thread()] = most + sum;
}

__global__ void clamps(const float* in, float* out, int turns) {
    float x = in[thread()];
    for (int i = 0; i < turns; i++) {
        if (x < 0.5f) {
            x = 1.9f * x;
        } else {
            x = 1.9f * (1 - x);
        }
    }
    out[thread()] = x;
}

__global__ void life(const float* in, float* out, int) {
    int neighbours = 0;
    for (int i = 1; i <= 8; i++) neighbours += in[(thread() + i * i) % n] > 0.6f;
    out[thread()] = in[thread()] > 0.6f ? neighbours == 2 || neighbours == 3 : neighbours == 3;
}

__global__ void edges(const float* in, float* out, int) {
    const int x = thread() % 64, y = thread() / 64;
    float sum = 0;
    for (int row = y - 1; row <= y + 1; row++) {
        for (int column = x - 1; column <= x + 1; column++) {
            if (row >= 0 && row < n / 64 && column >= 0 && column < 64) sum += in[row * 64 + column];
        }
    }
    out[thread()] = sum / 9;
}

__global__ void sum_by_remainder(const float* in, float* out, int) {
    __shared__ float sums[threads];
    sums[threadIdx.x] = in[thread()];
    __syncthreads();
    for (unsigned gap = 1; gap < blockDim.x; gap *= 2) {
        if (threadIdx.x % (2 * gap) == 0) sums[threadIdx.x] += sums[threadIdx.x + gap];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void sum_by_halves(const float* in, float* out, int) {
    __shared__ float sums[threads];
    sums[threadIdx.x] = in[thread()];
    __syncthreads();
    for (unsigned gap = blockDim.x / 2; gap > 0; gap /= 2) {
        if (threadIdx.x < gap) sums[threadIdx.x] += sums[threadIdx.x + gap];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void sum_by_shuffles(const float* in, float* out, int) {
    float sum = in[thread()];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
    if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

__global__ void sum_by_one(const float* in, float* out, int) {
    __shared__ float values[threads];
    values[threadIdx.x] = in[thread()];
    __syncthreads();
    if (threadIdx.x != 0) return;
    float sum = 0;
    for (unsigned i = 0; i < blockDim.x; i++) sum += values[i];
    out[blockIdx.x] = sum;
}

__global__ void search(const float* in, float* out, int) {
    int i = 0;
    while (i < n && in[(thread() * 7 + i) % n] < 0.95f) i++;
    out[thread()] = i;
}

__global__ void half_a_warp(const float* in, float* out, int turns) {
    out[thread()] = work(in[thread()], turns);
}

int main() {
    float values[n], *in, *out;
    unsigned seed = 1;
    for (float& value : values) value = ((seed = seed * 1664525 + 1013904223) >> 8) / 16777216.f;
    cudaMalloc(&in, sizeof values);
    cudaMalloc(&out, sizeof values);
    cudaMemcpy(in, values, sizeof values, cudaMemcpyHostToDevice);
    for (auto kernel :
         {straight, guarded,          one_lane,      one_warp,        odd_and_even, four_ways, no_loop,
          triangle, mandelbrot,       collatz,       sparse_rows,     short_arms,   clamps,    life,
          edges,    sum_by_remainder, sum_by_halves, sum_by_shuffles, sum_by_one,   search})
        kernel<<<blocks, threads>>>(in, out, 50);
    half_a_warp<<<blocks, 16>>>(in, out, 50);
    return cudaDeviceSynchronize();
}
