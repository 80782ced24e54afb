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

#include "common/device/tickets.h"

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

// By ticket: when a tail begins, its head is already running or finished, and a head waits for nobody.
__device__ __forceinline__ Work take_work(const StreamK& schedule, int k_tiles) {
    const int turn = schedule.split_tiles > 0 ? lab::take_ticket(schedule.tickets) : int(blockIdx.x);
    const bool is_head = turn < schedule.split_tiles, is_tail = turn >= schedule.tiles;
    if (!is_head && !is_tail) return {turn, 0, k_tiles, false, false};
    const int tile = is_tail ? turn - schedule.tiles : turn;
    const int cut = 1 + (k_tiles - 1) * tile / schedule.split_tiles;
    return is_head ? Work{tile, 0, cut, true, false} : Work{tile, cut, k_tiles - cut, false, true};
}

__device__ __forceinline__ void signal_head_done(int* flag) { lab::signal(flag, 1); }

__device__ __forceinline__ void wait_for_head(int* flag) {
    if (threadIdx.x == 0) lab::wait_until([&] { return atomicExch(flag, 0) != 0; });
    __syncthreads();  // nobody reads the sums before thread 0 has seen the flag
}

}  // namespace matmul::tuned
