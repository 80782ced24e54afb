// Decoupled look-back (Merrill and Garland): how a block learns the product of all tiles before its own, from
// blocks that are still running.
//
// Blocks publish products in slots of global memory, in levels: on level 0 each tile's, on level 1 each
// group's, and so on. The top level has the product of everything up to the end of each largest group. A
// block reads its number as digits, and on each level multiplies the slots that come before its own within
// its group. So, unlike in the usual form, the grouping is fixed, and results do not depend on which block
// was quicker.
#pragma once

#ifndef __CUDACC__
#include <unistd.h>
#endif

#include "device_scan.h"
#include "shared_tile.cuh"

namespace mmscan {

// The slots are filled with these bits beforehand. Each word then shows by itself whether it has been
// published, which saves a flag and two fences on the path that all later blocks wait for.
constexpr unsigned unpublished = 0xffffffff, plain_nan = 0x7fffffff;
constexpr int most_polls = 1 << 26;  // many seconds: only a fault gets there

__device__ __forceinline__ void publish(uint4* place, float4 value) {
    const auto bits = [](float x) {
        return __float_as_uint(x) == unpublished ? plain_nan : __float_as_uint(x);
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

__device__ __forceinline__ float4 peek(const uint4* place) {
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
    return {__uint_as_float(words.x), __uint_as_float(words.y), __uint_as_float(words.z),
            __uint_as_float(words.w)};
}

__device__ __forceinline__ bool is_published(float4 seen) {
    const auto is_there = [](float x) { return __float_as_uint(x) != unpublished; };
    return is_there(seen.x) && is_there(seen.y) && is_there(seen.z) && is_there(seen.w);
}

__device__ __forceinline__ void pause_after(int poll) {
    if (poll == most_polls) __trap();
#ifndef __CUDACC__
    usleep(20);  // the block that is waited for may need this core
#endif
}

__device__ __forceinline__ float4 await_published(const uint4* place) {
    for (int poll = 0;; poll++) {
        const float4 seen = peek(place);
        if (is_published(seen)) return seen;
        pause_after(poll);
    }
}

// Scratch:  | the count of tickets, with cache lines to itself | level 0's slots | level 1's | ...
constexpr int ticket_floats = 64;

// Tiles go to blocks in the order in which those start, so a block never waits for one that has not.
__device__ __forceinline__ int take_ticket(float* scratch) {
    return int(atomicAdd(reinterpret_cast<unsigned*>(scratch), 1u) - unpublished);
}

HOST_DEVICE inline long slots_on_level(int tiles, int group_bits, int level) {
    return (tiles >> level * group_bits) + 1L;
}

inline size_t look_back_floats(int tiles, int group_bits, int levels, int side) {
    size_t slots = 0;
    for (int level = 0; level <= levels; level++) slots += slots_on_level(tiles, group_bits, level);
    return ticket_floats + slots * side * side;
}

// `matrices` has this tile's product at `total`, and a group's worth of free places up to `prefix`.
// Leaves there the product of all earlier tiles, unless this is tile 0.
template <int Side>
__device__ void look_back(SharedTile<Side> matrices, int prefix, int total, int tile, TileShape shape,
                          uint4* slots) {
    constexpr int vectors = SharedTile<Side>::vectors;
    const int last_digit = (1 << shape.group_bits) - 1;
    if (threadIdx.x < vectors)
        publish(slots + long(tile) * vectors + threadIdx.x, matrices.vector(total, threadIdx.x));

    int held = 0;  // 1 once there is a product at `prefix`
    bool ends_group = true;
    for (int level = 0; level <= shape.levels; level++) {
        const bool top = level == shape.levels;
        const int index = tile >> level * shape.group_bits,
                  earlier = top ? min(index, 1) : index & last_digit;
        if (earlier > 0) {
            const int count = earlier + held;
            for (int q = threadIdx.x; q < earlier * vectors; q += tile_threads)
                matrices.vector(prefix + 1 - count, q) =
                    await_published(slots + long(index - earlier) * vectors + q);
            __syncthreads();  // the products are in shared memory
            for (int bits = 0; 1 << bits < count; bits++)
                matrices.multiply_pairs((count + (1 << bits) - 1) >> (bits + 1), prefix, -(2 << bits),
                                        1 << bits);
            held = 1;
        }

        // The last tile of a group publishes for it before it waits for anything older.
        uint4* const next_level = slots + slots_on_level(gridDim.x, shape.group_bits, level) * vectors;
        ends_group = ends_group && (top || earlier == last_digit);
        if (ends_group && level != shape.levels - 1) {
            uint4* const place =
                top ? slots + long(index) * vectors : next_level + long(index >> shape.group_bits) * vectors;
            matrices.hand_over_product(prefix, total,
                                       [&](int q, float4 value) { publish(place + q, value); });
            __syncthreads();  // the caller replaces the total
        }
        slots = next_level;
    }
}

}  // namespace mmscan
