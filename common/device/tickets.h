// Blocks that wait for other blocks of the same launch. CUDA may start blocks in any order, and a block that
// waits for one that has no room to start waits for ever. So work goes by a ticket, which counts the blocks
// as they start, and a block waits only for those with earlier tickets.
#pragma once

#include <cuda_runtime.h>

namespace lab {

// `counter` is 0 before the launch, and the last block sets it back to that.
__device__ __forceinline__ int take_ticket(unsigned* counter) {
    __shared__ int ticket;
    if (threadIdx.x == 0) ticket = int(atomicInc(counter, gridDim.x - 1));
    __syncthreads();                     // the ticket is there
    return __shfl_sync(~0u, ticket, 0);  // tells the compiler that all lanes agree, which frees registers
}

// The whole block calls this when it has stored its results.
__device__ __forceinline__ void signal(int* flag, int value) {
    __threadfence();  // other multiprocessors see this thread's results before they see the flag
    __syncthreads();  // and all threads have stored theirs
    if (threadIdx.x == 0) atomicExch(flag, value);
}

// For one thread. A barrier after it lets the rest of the block read what was signalled.
template <class Condition>
__device__ __forceinline__ void wait_until(const Condition& is_met) {
    for (unsigned tries = 1; !is_met(); tries++) {
        if (tries == 0) __trap();  // a fault should end as one, and not as a hang
    }
    __threadfence();
}

}  // namespace lab
