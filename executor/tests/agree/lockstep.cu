// Code from before Volta, which counts on a warp running in step. `check` calls these races, and rightly.
#include "common.h"

template <int Width>
__device__ void sum_in_warp(volatile int* v, int t) {
    if (Width >= 64) v[t] += v[t + 32];
    v[t] += v[t + 16];
    v[t] += v[t + 8];
    v[t] += v[t + 4];
    v[t] += v[t + 2];
    v[t] += v[t + 1];
}

__global__ void reduce(const int* in, int* out) {
    extern __shared__ int room[];
    const int t = threadIdx.x;
    room[t] = in[blockIdx.x * blockDim.x + t];
    __syncthreads();
    for (int half = blockDim.x / 2; half > 32; half /= 2) {
        if (t < half) room[t] += room[t + half];
        __syncthreads();
    }
    if (t < 32) sum_in_warp<64>(room, t);
    if (t == 0) out[blockIdx.x] = room[0];
}

// Lanes drop out one by one, and the last statement needs them all again.
__device__ int scan_unrolled(volatile int* v, int lane) {
    if (lane >= 1) v[lane] += v[lane - 1];
    if (lane >= 2) v[lane] += v[lane - 2];
    if (lane >= 4) v[lane] += v[lane - 4];
    if (lane >= 8) v[lane] += v[lane - 8];
    if (lane >= 16) v[lane] += v[lane - 16];
    return v[31] - v[lane];
}

__device__ int scan_by_choice(volatile int* v, int lane) {
#pragma unroll
    for (int gap = 1; gap < 32; gap *= 2) v[lane] += lane >= gap ? v[lane - gap] : 0;
    return v[lane];
}

// On the way down, most lanes do nothing in the first turns.
__device__ int scan_up_and_down(volatile int* v, int lane) {
    int gap = 1;
    do {
        if ((lane + 1) % (2 * gap) == 0) v[lane] += v[lane - gap];
    } while ((gap *= 2) < 32);
    for (gap = 8; gap > 0; gap /= 2) {
        if ((lane + 1) % (2 * gap) != gap || lane < gap) continue;
        v[lane] += v[lane - gap];
    }
    return v[lane];
}

__global__ void scan(const int* in, int* out, int how) {
    __shared__ volatile int room[2][32];
    const int lane = threadIdx.x, i = 32 * threadIdx.y + lane;
    volatile int* v = room[threadIdx.y];
    v[lane] = in[i];
    switch (how) {
        case 0: out[i] = scan_unrolled(v, lane); break;
        case 1: out[i] = scan_by_choice(v, lane); break;
        default: out[i] = scan_up_and_down(v, lane);
    }
}

// The same values come again and again, as they do to a thread that waits.
__global__ void scan_often(int* out) {
    __shared__ int room[32];
    volatile int* v = room;
    int sum = 0;
    for (int round = 0; round < 600; ++round) {
        v[threadIdx.x] = 1;
        sum += scan_unrolled(v, threadIdx.x);
        if (threadIdx.x == 0) atomicMax(out + 32, 7);
    }
    out[threadIdx.x] = sum;
}

int main() {
    int *in = numbers(768), *out = zeros(64);
    reduce<<<3, 256, 256 * sizeof(int)>>>(in, out);
    show("reduce", out, 3);
    for (int how = 0; how < 3; ++how) {
        scan<<<1, dim3(32, 2)>>>(in, out, how);
        show("scan", out, 64);
    }
    out = zeros(33);
    scan_often<<<1, 32>>>(out);
    show("often", out, 33);
}
