// From a tensor core's sums to the product.
#pragma once

#include "../operands.h"
#include "half_float.cuh"
#include "halves.h"

namespace matmul::tensor {

// Both mma and wgmma spread 16 by 8 sums over a warp in the same way: a lane has two neighbours in row
// lane / 4, and the two that lie 8 rows below. This undoes the split's scaling, and stores them.
__device__ __forceinline__ void store_sums(const float* sums, int top, int left, const SplitMatrix& a,
                                           const SplitMatrix& b, const Operands& operands) {
    const int lane = threadIdx.x % 32, column = left + lane % 4 * 2;
    const int2 column_exponents = *reinterpret_cast<const int2*>(b.exponents + column);
#pragma unroll
    for (int pair = 0; pair < 2; pair++) {
        const int row = top + lane / 4 + 8 * pair, shift = a.exponents[row] - 2 * top_exponent;
        *reinterpret_cast<float2*>(operands.c + size_t(row) * operands.pitch + column) =
            make_float2(times_two_to_the(shift + column_exponents.x, sums[2 * pair]),
                        times_two_to_the(shift + column_exponents.y, sums[2 * pair + 1]));
    }
}

}  // namespace matmul::tensor
