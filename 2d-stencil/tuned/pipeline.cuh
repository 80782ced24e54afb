// Temporal blocking with a sliding window, for large plates. A block walks down a strip of 448 columns and
// takes it through 24 steps on the way, so memory is read and written once in 24 steps. Its eight warps form
// a pipeline in time (warp specialisation):
//
//     memory -> ring 0 -> stage 0 -> ring 1 -> stage 1 -> ... -> stage 7 -> ring 8 -> memory
//                        steps 1-3            steps 4-6        steps 22-24
//
// A stage spans the whole strip, 14 columns a lane, and keeps the last two rows of each of its three steps in
// registers. The ring buffers, of seven rows each, are in shared memory. The 24 columns on either side come
// out wrong, so strips overlap by that much. The numbers are those of a wide strip.
#pragma once

#include "kernels.h"
#include "rule.cuh"

namespace stencil {

// Together the stages fill an SM's registers, and the rings its shared memory.
constexpr int stages = 8;
constexpr int halo = strip_steps, stage_steps = strip_steps / stages;

// A step's result replaces its oldest row, so the rows in registers shift roles and are back in place after a
// turn of seven. One unrolled turn needs no moves, and at 28 KB just fits the instruction cache.
constexpr int turn = 2 * stage_steps + 1;

// The newest row is rows[newest], and each step finds its three rows two places before the last step's.
template <int Columns>
__device__ __forceinline__ void take_step(double (&rows)[turn][Columns], int newest, int step) {
    const int down = newest - 2 * step + 2 * turn;
    auto& up = rows[(down - 2) % turn];
    update_row(up, up, rows[(down - 1) % turn], rows[down % turn]);
}

// Hands a finished row to the next stage, and takes the next row from the stage before into its place.
// A lane's cells are an odd number of pairs, so these accesses meet no bank conflicts.
template <int Columns>
__device__ __forceinline__ void trade(double (&row)[Columns], double* out, const double* in) {
    static_assert(Columns % 4 == 2);
#pragma unroll
    for (int x = 0; x < Columns; x += 2) {
        store_pair(out + x, &row[x]);
        load_pair(&row[x], in + x);
    }
}

}  // namespace stencil
