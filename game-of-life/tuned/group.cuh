// Bit interleaving: in a group of 128 cells of a row, word k has the cells k, k + 4, k + 8, ...
//
//   word 0:  0  4  8 ... 124        A cell's neighbours in the row are the same bit of the words before and
//   word 1:  1  5  9 ... 125        after its own. Only words 0 and 3 need a shift to line theirs up, where
//   word 2:  2  6 10 ... 126        four plain words would need two shifts each.
//   word 3:  3  7 11 ... 127
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "rule.cuh"

namespace life {

constexpr int group_words = 4;
constexpr int group_cells = 32 * group_words;

struct alignas(16) Group {
    uint32_t word[group_words];
};

constexpr unsigned all_lanes = ~0u;

// For each cell of a group, the line of three that runs through it along the row.
struct RowLines {
    Line line[group_words];
};

// `left` is the last word of the group before, and `right` the first of the group after.
__device__ __forceinline__ RowLines count_row(uint32_t left, const Group& cells, uint32_t right) {
    const uint32_t* word = cells.word;
    const uint32_t before = __funnelshift_l(left, word[3], 1), after = __funnelshift_r(word[0], right, 1);
    return {{count_line(before, word[0], word[1]), count_line(word[0], word[1], word[2]),
             count_line(word[1], word[2], word[3]), count_line(word[2], word[3], after)}};
}

// Rows of groups in device memory.
struct GroupBoard {
    Group* groups;
    int rows, columns;  // X_limit and Y_limit
    int pitch;          // groups in a row
};

// For 128 cells from column `first` on, the bits of those that are on the board.
__device__ __forceinline__ Group board_mask(long first, int columns) {
    const auto bits_before = [&](long column, int k) {
        const int cells = int(min(max(column - first, 0L), long(group_cells)));
        return uint32_t((1ull << (cells - k + group_words - 1) / group_words) - 1);
    };
    Group mask;
#pragma unroll
    for (int k = 0; k < group_words; k++) mask.word[k] = bits_before(columns, k) & ~bits_before(0, k);
    return mask;
}

// Kills the cells whose bit is clear in `mask` or in `keep`.
__device__ __forceinline__ Group masked(Group cells, const Group& mask, uint32_t keep) {
#pragma unroll
    for (int k = 0; k < group_words; k++)
        cells.word[k] = logic<(A & B & C)>(cells.word[k], mask.word[k], keep);
    return cells;
}

}  // namespace life
