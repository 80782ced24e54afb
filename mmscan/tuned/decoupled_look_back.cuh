// How a block learns the product of all tiles before its own, from blocks that are still running.
//
// Blocks post products in global memory, in levels: on level 0 each tile's, on level 1 each group's, and so
// on. The top level has the product of everything up to the end of each largest group. A block reads its
// number as digits, and on each level multiplies the posts that come before its own within its group. So the
// grouping is fixed, and results do not depend on which block was quicker.
#pragma once

#ifndef __CUDACC__
#include <unistd.h>
#endif

#include "device_scan.h"
#include "shelf.cuh"

namespace mmscan {

// The board is filled with these bits beforehand. Each word then shows by itself whether it has been
// posted, which saves a flag and two fences on the path that all later blocks wait for.
constexpr unsigned not_posted = 0xffffffff, plain_nan = 0x7fffffff;
constexpr int most_polls = 1 << 26;  // many seconds: only a fault gets there

__device__ __forceinline__ void post(uint4* place, float4 value) {
    const auto bits = [](float x) {
        return __float_as_uint(x) == not_posted ? plain_nan : __float_as_uint(x);
    };
    const uint4 words{bits(value.x), bits(value.y), bits(value.z), bits(value.w)};
#ifdef __CUDACC__
    asm volatile("st.volatile.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(place), "r"(words.x), "r"(words.y),
                 "r"(words.z), "r"(words.w));
#else
    for (int i = 0; i < 4; i++)
        __atomic_store_n(reinterpret_cast<unsigned*>(place) + i, reinterpret_cast<const unsigned*>(&words)[i],
                         __ATOMIC_RELAXED);
#endif
}

__device__ __forceinline__ uint4 peek(const uint4* place) {
    uint4 words;
#ifdef __CUDACC__
    asm volatile("ld.volatile.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
                 : "l"(place));
#else
    for (int i = 0; i < 4; i++)
        reinterpret_cast<unsigned*>(&words)[i] =
            __atomic_load_n(reinterpret_cast<const unsigned*>(place) + i, __ATOMIC_RELAXED);
#endif
    return words;
}

__device__ __forceinline__ float4 await_post(const uint4* place) {
    for (int poll = 0;; poll++) {
        const uint4 w = peek(place);
        if (w.x != not_posted && w.y != not_posted && w.z != not_posted && w.w != not_posted)
            return {__uint_as_float(w.x), __uint_as_float(w.y), __uint_as_float(w.z), __uint_as_float(w.w)};
        if (poll == most_polls) __trap();
#ifndef __CUDACC__
        usleep(20);  // the block that is waited for may need this core
#endif
    }
}

HOST_DEVICE inline long posts_on_level(int tiles, TileShape shape, int level) {
    return (tiles >> level * shape.group_bits) + 1L;
}

// The shelf has this tile's product at `total`, and a group's worth of free places up to `prefix`.
// Leaves there the product of all earlier tiles, unless this is tile 0.
template <int Side>
__device__ void look_back(Shelf<Side> shelf, int prefix, int total, int tile, TileShape shape, uint4* board) {
    constexpr int quads = Shelf<Side>::quads;
    const int last_digit = (1 << shape.group_bits) - 1;
    if (threadIdx.x < quads) post(board + long(tile) * quads + threadIdx.x, shelf.quad(total, threadIdx.x));

    int held = 0;  // 1 once there is a product at `prefix`
    bool ends_group = true;
    for (int level = 0; level <= shape.levels; level++) {
        const bool top = level == shape.levels;
        const int index = tile >> level * shape.group_bits,
                  earlier = top ? min(index, 1) : index & last_digit;
        if (earlier > 0) {
            const int count = earlier + held;
            for (int q = threadIdx.x; q < earlier * quads; q += shelf_threads)
                shelf.quad(prefix + 1 - count, q) = await_post(board + long(index - earlier) * quads + q);
            __syncthreads();  // the posts are on the shelf
            for (int bits = 0; 1 << bits < count; bits++)
                shelf.multiply_pairs((count + (1 << bits) - 1) >> (bits + 1), prefix, -(2 << bits),
                                     1 << bits);
            held = 1;
        }

        // The last tile of a group posts for it before it waits for anything older.
        uint4* const next_level = board + posts_on_level(gridDim.x, shape, level) * quads;
        ends_group = ends_group && (top || earlier == last_digit);
        if (ends_group && level != shape.levels - 1) {
            uint4* const place =
                top ? board + long(index) * quads : next_level + long(index >> shape.group_bits) * quads;
            shelf.hand_over_product(prefix, total, [&](int q, float4 value) { post(place + q, value); });
            __syncthreads();  // the caller replaces the total
        }
        board = next_level;
    }
}

}  // namespace mmscan
