// Threads that wait for each other, within a warp, between warps and between blocks. All of this is right
// from Volta on.
#include "common.h"

// Each wait gives up in the end, so that no GPU is left hanging.
#define UNTIL(condition) for (int tries = 0; tries < 1 << 25 && !(condition); ++tries)

__device__ void hand_over(volatile int* flag, volatile int* value, int from, int to) {
    if (threadIdx.x == to) {
        UNTIL(*flag != 0) continue;
        __threadfence();
        value[1] = value[0];
    }
    if (threadIdx.x == from) {
        value[0] = 100 * from + to;
        __threadfence();
        *flag = 1;
    }
}

__global__ void between_warps(int* v) {
    hand_over(v, v + 1, 40, 3);
    __syncwarp();
}

__global__ void within_a_warp(int* v) { hand_over(v, v + 1, 9, 2); }

// The last thread goes first.
__global__ void relay(int* whose_turn, int* trail) {
    const int place = blockDim.x - 1 - threadIdx.x;
    bool done = false;
    UNTIL(done) {
        if (atomicAdd(whose_turn, 0) != place) continue;
        __threadfence();
        *trail = (*trail * 3 + threadIdx.x) % 10007;
        __threadfence();
        atomicAdd(whose_turn, 1);
        done = true;
    }
}

__global__ void count_under_lock(int* lock, volatile int* count) {
    UNTIL(atomicCAS(lock, 0, 1) == 0) continue;
    __threadfence();
    *count = *count + 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void meet_all_blocks(int* arrived, volatile int* cells, int* out) {
    if (threadIdx.x == 0) {
        cells[blockIdx.x] = 3 * blockIdx.x;
        __threadfence();
        atomicAdd(arrived, 1);
        UNTIL(atomicAdd(arrived, 0) == gridDim.x) continue;
        __threadfence();
    }
    __syncthreads();
    if (threadIdx.x == 33) out[blockIdx.x] = cells[gridDim.x - 1 - blockIdx.x];
}

int main() {
    int* v = zeros(3);
    between_warps<<<1, 64>>>(v);
    show("between warps", v, 3);
    v = zeros(3);
    within_a_warp<<<1, 32>>>(v);
    show("within a warp", v, 3);
    v = zeros(2);
    relay<<<1, 70>>>(v, v + 1);
    show("relay", v, 2);
    v = zeros(2);
    count_under_lock<<<3, 96>>>(v, v + 1);
    show("lock", v, 2);
    v = zeros(35);
    meet_all_blocks<<<35, 64>>>(zeros(1), zeros(35), v);
    show("all blocks", v, 35);
}
