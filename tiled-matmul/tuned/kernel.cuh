// The tuned kernel. The course's kernel loads two values from shared memory for every fmaf. Here a thread
// keeps a patch of up to 16 by 8 sums in registers, so 24 values serve 128 fmafs; and nothing waits for
// memory, since slabs are fetched two ahead and factors one k ahead. Each element is still one sum in
// ascending k.
#pragma once

#include "relay.cuh"
#include "tile_order.h"
#include "tiling.cuh"

namespace matmul::tuned {

constexpr int stages = 3;
constexpr int fetch_parts = 4;  // a slab's copies are dealt over this many k: one burst would stall the loop

template <class T>
__device__ __forceinline__ void multiply_leg(const Operands& operands, const Relay& relay, Slab<T>* ring) {
    const Leg leg = leg_of_block(relay, lab::ceil_div(operands.n, T::depth));
    const Tile tile =
        tile_in_bands(leg.tile, lab::ceil_div(operands.n, T::rows), lab::ceil_div(operands.n, T::columns));
    const int top = tile.row * T::rows, left = tile.column * T::columns;
    float* const result = operands.c + size_t(top) * operands.pitch + left;

    // It fetches on past the last slab, which is cheaper than a test.
    static_assert((stages - 1) * T::depth <= spare_rows, "and harmless");
    Fetcher<T> fetcher(operands, top, left, leg.first_slab * T::depth);
    const auto close_fetch = [&] {
        lab::async_commit();
        fetcher.advance();
    };
#pragma unroll
    for (int slab = 0; slab < stages - 1; slab++) {
        fetcher.fetch(ring[slab]);
        close_fetch();
    }

    Patch<T> patch;
    if (leg.is_tail) {
        take_baton(relay.batons + leg.tile);
        patch.load(result, operands.pitch);
    }

    Slab<T>* current = ring;
    Slab<T>* vacant = ring + stages - 1;
    Factors<T> factors[2];
    lab::async_wait<stages - 2>();
    __syncthreads();  // the first slab is whole
    patch.load_factors(factors[0], *current, 0);
#pragma unroll 1
    for (int slab = 0; slab < leg.slabs; slab++) {
#pragma unroll
        for (int k = 0; k < T::depth; k++) {
            if (k == T::depth - 1) {
                close_fetch();
                lab::async_wait<stages - 2>();
                __syncthreads();  // the next slab is whole, and everyone has this one's last factors
                vacant = current;
                current = current == ring + stages - 1 ? ring : current + 1;
            }
            patch.load_factors(factors[(k + 1) % 2], *current, (k + 1) % T::depth);
            if (k < fetch_parts) fetcher.fetch(*vacant, k, fetch_parts);
            patch.add_products(factors[k % 2]);
        }
    }
    lab::async_wait<0>();

    patch.store(result, operands.pitch);
    if (leg.is_head) pass_baton(relay.batons + leg.tile);
}

}  // namespace matmul::tuned
