// A pass for B = 32 and 64 on the double-precision tensor cores. Each warp has a band of the running product.
#pragma once

#include "common/device/async_copy.h"
#include "pass.cuh"
#include "tensor_band.cuh"

namespace mmscan {

template <int Side, int RowTiles, int Stages, int Resident>
__global__ void __launch_bounds__(2 * Side / RowTiles, Resident)
    pass_on_tensor_cores([[maybe_unused]] Pass pass) {
#if HAS_DOUBLE_TENSORS
    constexpr int size = Side * Side, threads = 2 * Side / RowTiles, vectors = Side / 4;
    __shared__ __align__(16) float ring[Stages][size];
    const Run run(pass, blockIdx.x, Side);
    Band<Side, RowTiles> band;

    const auto fetch = [&](long n, int stage) {
        if (n < run.end) {
            const float* const from = pass.x + n * size + 4 * threadIdx.x;
#pragma unroll
            for (int row = 0; row < Side; row += threads / vectors) {
                float* const to =
                    ring[stage] + band.swizzled(threadIdx.x / vectors + row % 16, threadIdx.x % vectors);
                lab::async_copy<16>(to + row / 16 * 16 * Side, from + row * Side);
            }
        }
        lab::async_commit();
    };
    for (int stage = 0; stage < Stages - 1; stage++) fetch(long(run.next) + stage, stage);
    band.load(run.start);
    if (run.copies_first(pass)) band.store(pass.y);

    int stage = 0;
    for (long n = run.next; n < run.end; n++, stage = stage == Stages - 1 ? 0 : stage + 1) {
        lab::async_wait<Stages - 2>();
        __syncthreads();  // this matrix has arrived, and the one before is used up
        fetch(n + Stages - 1, stage == 0 ? Stages - 1 : stage - 1);
        band = band.times(ring[stage]);
        if (pass.y != nullptr) band.store(pass.y + n * size);
    }
    if (pass.y == nullptr) band.store(run.total);
#endif
}

template <class S>
PassKernel tensor_pass_kernel() {
    return {pass_on_tensor_cores<S::side, S::row_tiles, S::stages, S::resident>,
            S::side,
            /*threads=*/2 * S::side / S::row_tiles,
            /*runs_per_block=*/1,
            /*blocks_per_run=*/1,
            S::resident,
            S::shortest_run};
}

}  // namespace mmscan
