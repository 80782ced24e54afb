// The two ways in which sliding.cu weighs a row. Each turns a thread's bytes into operands once, and then
// adds them, times one row of weights, to a sum. As kernel parameters, the weights take no registers.
#pragma once

#include "kernels.h"

namespace video {

constexpr int columns = 16;  // of one thread: a 16-byte load and store

// A thread's bytes of one row, with the halo that its taps reach on each side.
template <int Side>
struct RowBytes {
    static constexpr int halo = 3 * (Side / 2), halo_words = (halo + 3) / 4;
    static constexpr int first = 4 * halo_words - halo;  // the byte of the first column's first tap
    uint32_t words[columns / 4 + 2 * halo_words];
};

// Clamps each to 0..255. `a` becomes the lowest byte.
__device__ inline uint32_t pack_bytes(int a, int b, int c, int d) {
#if __CUDA_ARCH__ >= 720
    uint32_t word;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(word) : "r"(b), "r"(a), "r"(word));
    return word;
#else
    const auto byte = [](int value) { return uint32_t(min(max(value, 0), 255)); };
    return byte(a) | byte(b) << 8 | byte(c) << 16 | byte(d) << 24;
#endif
}

// Adds the products of four unsigned bytes and four signed ones to `sum`.
__device__ inline int dot_bytes(uint32_t bytes, uint32_t weights, int sum) {
#if __CUDA_ARCH__ >= 610
    asm("dp4a.u32.s32 %0, %1, %2, %3;" : "=r"(sum) : "r"(bytes), "r"(weights), "r"(sum));
#else
    for (int shift = 0; shift < 32; shift += 8) sum += uint8_t(bytes >> shift) * int8_t(weights >> shift);
#endif
    return sum;
}

// The course's chain of FMAs, for any weights.
template <int Side>
struct FloatTaps {
    static constexpr int side = Side;
    // The FMAs are the limit. So strips are long, to spend few on the halo, and registers go to the sums:
    // this is the most blocks that need no spilling.
    static constexpr int longest_strip = Side == 7 ? 256 : 64, rows_ahead = 1;
    static constexpr int blocks_per_multiprocessor = Side == 3 ? 6 : Side == 5 ? 4 : 3;
    using Sum = float;
    using Row = RowBytes<Side>;
    using Operands = float[columns + 2 * Row::halo];

    explicit FloatTaps(const Effect& effect) { std::copy_n(effect.weights.begin(), Side * Side, weights); }

    // from_byte() without a conversion instruction, which runs at an eighth of the FMA's rate: the float 2^23
    // + n has n in its low byte, and the FMA takes 2^23 off again before it rounds.
    __device__ static void prepare(const Row& row, Operands& values) {
#pragma unroll
        for (int i = 0; i < columns + 2 * Row::halo; i++) {
            const int byte = Row::first + i;
            const uint32_t bits = __byte_perm(row.words[byte / 4], 0x4b000000, 0x7440 + byte % 4);
            values[i] = fmaf(__uint_as_float(bits), byte_step, -8388608.0f * byte_step);
        }
    }

    __device__ float add(float sum, const Operands& values, int column, int row) const {
#pragma unroll
        for (int k = 0; k < Side; k++) sum = fmaf(values[column + 3 * k], weights[row * Side + k], sum);
        return sum;
    }

    __device__ static int rounded(float sum) { return __float2int_rn(sum * 255.0f); }

    float weights[Side * Side];
};

// For 3x3 with small whole weights, as in three of the four effects. The exact result is then a whole number,
// and the float chain misses it by less than 0.2, so it rounds to the same byte. One instruction does a row
// of taps.
struct ByteTaps {
    static constexpr int side = 3;
    // Memory is the limit. It does best with many loads under way, at addresses that are close together.
    static constexpr int longest_strip = 10, rows_ahead = 4, blocks_per_multiprocessor = 4;
    using Sum = int;
    using Row = RowBytes<3>;
    using Operands = uint32_t[columns];  // each column's three taps, in the low bytes

    static bool suits(const Effect& effect) {
        const auto is_byte = [](float weight) {
            return weight == std::round(weight) && std::abs(weight) <= 127;
        };
        return effect.side == side && std::all_of(effect.weights.begin(), effect.weights.end(), is_byte);
    }

    explicit ByteTaps(const Effect& effect) {
        for (int i = 0; i < 9; i++)
            weights[i / 3] |= uint32_t(uint8_t(int(effect.weights[i]))) << 8 * (i % 3);
    }

    // A column's taps are those of the pixel before, moved down by one.
    __device__ static void prepare(const Row& row, Operands& taps) {
#pragma unroll
        for (int i = 0; i < columns; i++) {
            const int left = Row::first + i, middle = left + 3, right = left + 6;
            const uint32_t before = i >= 3 ? taps[i - 3]
                                           : __byte_perm(row.words[left / 4], row.words[middle / 4],
                                                         left % 4 << 4 | (4 + middle % 4) << 8);
            taps[i] = __byte_perm(before, row.words[right / 4], 0x21 | (4 + right % 4) << 8);
        }
    }

    __device__ int add(int sum, const Operands& taps, int column, int row) const {
        return dot_bytes(taps[column], weights[row], sum);
    }

    __device__ static int rounded(int sum) { return sum; }

    uint32_t weights[3] = {};
};

}  // namespace video
