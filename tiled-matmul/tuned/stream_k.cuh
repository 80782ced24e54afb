// Keeping every multiprocessor busy to the end. Tiles come in waves, and the last wave is rarely full.
// Cutting tiles along k evens that out, but adding two partial sums would change the bits. So a cut tile is a
// relay: one block sums its head into C, and a later one picks the sums up and goes on.
//
// The first wave is heads of all lengths. The whole tiles follow, and then the tails, longest first:
//
//   multiprocessor 0   |h0| whole | whole |   t0   |
//   multiprocessor 1   | h1  | whole | whole | t1  |
//   multiprocessor 2   |   h2   | whole | whole |t2|
#pragma once

#include <cuda_runtime.h>

namespace matmul::tuned {

struct Relay {
    int tiles;    // of the whole product
    int relayed;  // the grid has tiles + relayed blocks
    int* batons;  // for each relayed tile: 1 from the end of its head to the start of its tail, else 0
};

// One block's work.
struct Leg {
    int tile, first_slab, slabs;
    bool is_head, is_tail;
};

__device__ __forceinline__ Leg leg_of_block(const Relay& relay, int slabs) {
    const int block = blockIdx.x;
    const bool is_head = block < relay.relayed, is_tail = block >= relay.tiles;
    if (!is_head && !is_tail) return {block, 0, slabs, false, false};
    const int tile = is_tail ? block - relay.tiles : block, cut = 1 + (slabs - 1) * tile / relay.relayed;
    return is_head ? Leg{tile, 0, cut, true, false} : Leg{tile, cut, slabs - cut, false, true};
}

__device__ __forceinline__ void pass_baton(int* baton) {
    __threadfence();  // other multiprocessors see this thread's sums before they see the baton
    __syncthreads();  // and all threads have stored theirs
    if (threadIdx.x == 0) atomicExch(baton, 1);
}

// Blocks start in order, so the head is running or, nearly always, long finished.
__device__ __forceinline__ void take_baton(int* baton) {
    if (threadIdx.x == 0) {
        for (unsigned tries = 1; atomicExch(baton, 0) == 0; tries++) {
            if (tries == 0) __trap();  // a fault should end as one, and not as a hang
        }
        __threadfence();
    }
    __syncthreads();  // nobody reads the sums before thread 0 has the baton
}

}  // namespace matmul::tuned
