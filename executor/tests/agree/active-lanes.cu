// Lanes that came by different ways are not active together. The counts are the same however a GPU groups the
// lanes that came by one way.
#include <cooperative_groups.h>

#include "common.h"

__device__ int by_mask(int* counter) {
    const unsigned active = __activemask();
    const int lane = threadIdx.x % 32, leader = __ffs(active) - 1;
    int first = 0;
    if (lane == leader) first = atomicAdd(counter, __popc(active));
    return __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));
}

__device__ int by_group(int* counter) {
    const auto group = cooperative_groups::coalesced_threads();
    int first = 0;
    if (group.thread_rank() == 0) first = atomicAdd(counter, group.size());
    return group.shfl(first, 0) + group.thread_rank();
}

// The arms differ enough that nvcc does not make one of them.
__global__ void sort_out(int* counters, int* slots, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    if (i % 3 == 0)
        slots[by_mask(counters)] = 1;
    else if (i % 5 == 0)
        slots[n + by_mask(counters + 1)] = 2;

    slots[2 * n + i] = i % 4 == 0 ? by_mask(counters + 2) >= 0 : by_mask(counters + 3) < 0;

    for (int bin = 4; bin < 7; ++bin) {
        if (i % (bin + 1) != 1) continue;
        by_group(counters + bin);
    }

    const auto count_in = [&](int bin) { return by_group(counters + bin); };
    switch (i % 7) {
        case 0: count_in(7); break;
        case 3:
        case 4: slots[2 * n + i] += count_in(8) < 0;
    }
}

int main() {
    int *counters = zeros(9), *slots = zeros(900);
    sort_out<<<3, 128>>>(counters, slots, 300);
    show("counters", counters, 9);
    int sum = 0;
    for (const int slot : on_host(slots, 900)) sum += slot;
    printf("slots: %d\n", sum);
}
