// What the tuned kernels share: the rule for one cell, and for one row of a lane's cells.
#pragma once

#include <cuda_runtime.h>

namespace stencil {

constexpr int lanes = 32;
constexpr unsigned whole_warp = ~0u;

// With a plain `*`, nvcc would fuse this product with the next step's first sum, which changes the bits.
__device__ __forceinline__ double update(double centre, double up, double down, double left, double right) {
    return __dmul_rn(centre + up + down + left + right, 0.2);
}

// Each lane holds `Columns` adjacent cells of a row, and gets the two beside them from the lanes beside it.
// The cells at the ends of the whole row get a wrong neighbour. `next` may be `up`.
template <int Columns>
__device__ __forceinline__ void update_row(double (&next)[Columns], const double (&up)[Columns],
                                           const double (&centre)[Columns], const double (&down)[Columns]) {
    const double left = __shfl_up_sync(whole_warp, centre[Columns - 1], 1);
    const double right = __shfl_down_sync(whole_warp, centre[0], 1);
#pragma unroll
    for (int x = 0; x < Columns; x++) {
        next[x] = update(centre[x], up[x], down[x], x == 0 ? left : centre[x - 1],
                         x == Columns - 1 ? right : centre[x + 1]);
    }
}

// Into 0 ... size - 1, however many times round that takes.
__device__ __forceinline__ int wrap(long index, int size) {
    const int rest = int(index % size);
    return rest < 0 ? rest + size : rest;
}

// Two cells in one access. The address in memory is a multiple of 16.
__device__ __forceinline__ void load_pair(double* cells, const double* from) {
    const double2 pair = *reinterpret_cast<const double2*>(from);
    cells[0] = pair.x;
    cells[1] = pair.y;
}

__device__ __forceinline__ void store_pair(double* to, const double* cells) {
    *reinterpret_cast<double2*>(to) = make_double2(cells[0], cells[1]);
}

}  // namespace stencil
