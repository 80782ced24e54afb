// Stream-K: keeping every multiprocessor busy to the end. Tiles come in waves, and the last wave is rarely
// full. Cutting some tiles along k evens that out. The usual Stream-K then adds two partial sums, which would
// change the bits. Here one block sums a tile's head into C, and a later one goes on from those sums.
//
// The first wave is heads of all lengths. The whole tiles follow, and then the tails, longest first:
//
//   multiprocessor 0   |h0| whole | whole |   t0   |
//   multiprocessor 1   | h1  | whole | whole | t1  |
//   multiprocessor 2   |   h2   | whole | whole |t2|
#pragma once

#include <cuda_runtime.h>

namespace matmul::tuned {

struct StreamK {
    int tiles;          // of the whole product
    int split_tiles;    // the grid has tiles + split_tiles blocks
    unsigned* tickets;  // how many blocks have started; the last one sets it back to 0
    int* head_done;     // for each split tile: 1 from the end of its head to the start of its tail, else 0
};

// One block's work.
struct Work {
    int tile, first_k_tile, k_tiles;
    bool is_head, is_tail;
};

// CUDA may start blocks in any order. So work goes by a ticket, which counts the blocks as they start: when a
// tail begins, its head is already running or finished, and a head waits for nobody.
__device__ __forceinline__ int take_ticket(const StreamK& schedule) {
    __shared__ int ticket;
    if (threadIdx.x == 0) ticket = int(atomicInc(schedule.tickets, gridDim.x - 1));
    __syncthreads();                     // the ticket is there
    return __shfl_sync(~0u, ticket, 0);  // tells the compiler that all lanes agree, which frees registers
}

__device__ __forceinline__ Work take_work(const StreamK& schedule, int k_tiles) {
    const int turn = schedule.split_tiles > 0 ? take_ticket(schedule) : int(blockIdx.x);
    const bool is_head = turn < schedule.split_tiles, is_tail = turn >= schedule.tiles;
    if (!is_head && !is_tail) return {turn, 0, k_tiles, false, false};
    const int tile = is_tail ? turn - schedule.tiles : turn;
    const int cut = 1 + (k_tiles - 1) * tile / schedule.split_tiles;
    return is_head ? Work{tile, 0, cut, true, false} : Work{tile, cut, k_tiles - cut, false, true};
}

__device__ __forceinline__ void signal_head_done(int* flag) {
    __threadfence();  // other multiprocessors see this thread's sums before they see the flag
    __syncthreads();  // and all threads have stored theirs
    if (threadIdx.x == 0) atomicExch(flag, 1);
}

__device__ __forceinline__ void wait_for_head(int* flag) {
    if (threadIdx.x == 0) {
        for (unsigned tries = 1; atomicExch(flag, 0) == 0; tries++) {
            if (tries == 0) __trap();  // a fault should end as one, and not as a hang
        }
        __threadfence();
    }
    __syncthreads();  // nobody reads the sums before thread 0 has seen the flag
}

}  // namespace matmul::tuned
