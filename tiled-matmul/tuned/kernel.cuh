// The tuned kernel. The course's kernel loads two values from shared memory for every fmaf. With register
// tiling, a thread keeps up to 16 by 8 sums, so 24 values serve 128 fmafs. Nothing waits for memory: a
// multistage pipeline fetches k-tiles two ahead, and double buffering loads the fragments one k ahead.
// Each element is still one sum in ascending k.
#pragma once

#include "block_swizzle.h"
#include "register_tiling.cuh"
#include "stream_k.cuh"

namespace matmul::tuned {

constexpr int stages = 3;
// A k-tile's copies are dealt over this many k, since one burst would stall the loop.
constexpr int fetch_parts = 4;

template <class T>
__device__ __forceinline__ void multiply_tile(const Operands& operands, const StreamK& schedule,
                                              KTile<T>* ring) {
    const Work work = take_work(schedule, lab::ceil_div(operands.n, T::depth));
    const Tile tile =
        swizzled_tile(work.tile, lab::ceil_div(operands.n, T::rows), lab::ceil_div(operands.n, T::columns));
    const int top = tile.row * T::rows, left = tile.column * T::columns;
    float* const result = operands.c + size_t(top) * operands.pitch + left;

    // It fetches on past the last k-tile, which is cheaper than a test.
    static_assert((stages - 1) * T::depth <= spare_rows, "and harmless");
    Fetcher<T> fetcher(operands, top, left, work.first_k_tile * T::depth);
    const auto close_fetch = [&] {
        lab::async_commit();
        fetcher.advance();
    };
#pragma unroll
    for (int k_tile = 0; k_tile < stages - 1; k_tile++) {
        fetcher.fetch(ring[k_tile]);
        close_fetch();
    }

    RegisterTile<T> sums;
    if (work.is_tail) {
        wait_for_head(schedule.head_done + work.tile);
        sums.load(result, operands.pitch);
    }

    KTile<T>* current = ring;
    KTile<T>* vacant = ring + stages - 1;
    Fragments<T> fragments[2];
    lab::async_wait<stages - 2>();
    __syncthreads();  // the first k-tile is whole
    sums.load_fragments(fragments[0], *current, 0);
#pragma unroll 1
    for (int k_tile = 0; k_tile < work.k_tiles; k_tile++) {
#pragma unroll
        for (int k = 0; k < T::depth; k++) {
            if (k == T::depth - 1) {
                close_fetch();
                lab::async_wait<stages - 2>();
                __syncthreads();  // the next k-tile is whole, and everyone has this one's last factors
                vacant = current;
                current = current == ring + stages - 1 ? ring : current + 1;
            }
            sums.load_fragments(fragments[(k + 1) % 2], *current, (k + 1) % T::depth);
            if (k < fetch_parts) fetcher.fetch(*vacant, k, fetch_parts);
            sums.add_products(fragments[k % 2]);
        }
    }
    lab::async_wait<0>();

    sums.store(result, operands.pitch);
    if (work.is_head) signal_head_done(schedule.head_done + work.tile);
}

}  // namespace matmul::tuned
