// Large boards: a warp walks down a strip and carries 8 generations in registers, so the board crosses the
// memory bus once in 8 generations.
//
// Two rows at a time enter a pipeline. Stage g turns rows of generation g into rows of generation g + 1, one
// row higher up, from what it remembers of the two rows before.
//
// The board is cut into bands, and the bands' groups are numbered in one sequence, with at least one dead
// cell after each band's last column. A warp takes 32 consecutive groups of that sequence, so no lane idles
// at any width. Its outer two lanes only feed their neighbours: the adjacent warps own those groups.
#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "kernels.h"
#include "rule.cuh"

namespace life {
namespace {

constexpr unsigned all_lanes = ~0u;
constexpr int owning_lanes = 30;
constexpr int block_warps = 4;    // one for each of a multiprocessor's schedulers
constexpr int blocks_per_sm = 2;  // a thread needs most of its 255 registers

struct RowLines {
    Line line[group_words];
};

// What a stage remembers of its last two rows.
struct Stage {
    RowLines upper, lower;
    Group lower_cells;
};

// Rows, counted from the first of a lane's band.
struct RowRange {
    int begin, end;
    __device__ bool holds(int row) const { return row >= begin && row < end; }
};

HOST_DEVICE int groups_per_band(int columns) { return columns / group_cells + 1; }

__device__ __forceinline__ RowLines count_row(const Group& cells) {
    const uint32_t* word = cells.word;
#ifdef IMAD
    const uint32_t two = blockDim.y * 2, half = blockDim.y << 31;
    const uint32_t before = __umulhi(__shfl_up_sync(all_lanes, word[3], 1), two) + word[3] * two;
    const uint32_t after = __umulhi(word[0], half) + __shfl_down_sync(all_lanes, word[0], 1) * half;
#else
    const uint32_t before = __funnelshift_l(__shfl_up_sync(all_lanes, word[3], 1), word[3], 1);
    const uint32_t after = __funnelshift_r(word[0], __shfl_down_sync(all_lanes, word[0], 1), 1);
#endif
    return {{count_line(before, word[0], word[1]), count_line(word[0], word[1], word[2]),
             count_line(word[1], word[2], word[3]), count_line(word[2], word[3], after)}};
}

// Takes rows r and r + 1, and leaves rows r - 1 and r of the next generation in their place.
__device__ __forceinline__ void run_stage(Stage& stage, Group (&rows)[2], const Group& upper_mask,
                                          const Group& lower_mask) {
    const Stage next{count_row(rows[0]), count_row(rows[1]), rows[1]};
#pragma unroll
    for (int k = 0; k < group_words; k++) {
        const TwoLines pair = add_lines(stage.lower.line[k], next.upper.line[k]);
        rows[1].word[k] = next_state(pair, next.lower.line[k], rows[0].word[k], lower_mask.word[k]);
        rows[0].word[k] =
            next_state(pair, stage.upper.line[k], stage.lower_cells.word[k], upper_mask.word[k]);
    }
    stage = next;
}

__global__ void __launch_bounds__(32 * block_warps, blocks_per_sm)
    walk_strips(GroupBoard from, Group* to, int band_rows, int generations) {
    const int lane = threadIdx.x % 32;
    const long warp = long(blockIdx.x) * block_warps + threadIdx.x / 32;
    const long place = warp * owning_lanes + lane - 1;
    const long band = max(place, 0L) / groups_per_band(from.columns);
    const long group = place - band * groups_per_band(from.columns);  // -1 for the very first lane
    const int first_row = int(min(band * band_rows, long(from.rows)));

    const Group mask = board_mask(group * group_cells, from.columns);
    const RowRange on_board{-first_row, from.rows - first_row};
    const RowRange stored = group >= 0 && group < from.pitch ? on_board : RowRange{0, 0};
    const RowRange owned{0, lane > 0 && lane <= owning_lanes ? min(band_rows, stored.end) : 0};
    const long origin = long(first_row) * from.pitch + group;
    const auto load = [&](int row) {
        return stored.holds(row) ? from.groups[origin + long(row) * from.pitch] : Group{};
    };
    const auto row_mask = [&](int row) { return on_board.holds(row) ? mask : Group{}; };

    Stage stages[strip_generations] = {};
    Group fetched[2] = {load(-generations), load(1 - generations)};
    for (int row = -generations, reached = 1; row < band_rows + generations; row += 2, reached++) {
        Group rows[2] = {fetched[0], fetched[1]};
        fetched[0] = load(row + 2);
        fetched[1] = load(row + 3);

        // The rows just above and below the board must be kept dead. What lies beyond them cannot get past.
        const int highest = row - strip_generations;
        const bool at_edge = highest < on_board.begin || (row >= on_board.end && highest <= on_board.end);
        const int depth = min(reached, generations);  // stages that no real row has reached yet can rest
        if (depth == strip_generations && !__any_sync(all_lanes, at_edge)) {
#pragma unroll
            for (Stage& stage : stages) run_stage(stage, rows, mask, mask);
        } else {
#pragma unroll
            for (int g = 0; g < strip_generations; g++) {
                if (g < depth) run_stage(stages[g], rows, row_mask(row - g - 1), row_mask(row - g));
            }
        }

#pragma unroll
        for (int i = 0; i < 2; i++) {
            const int done = row - generations + i;
            if (owned.holds(done)) to[origin + long(done) * from.pitch] = rows[i];
        }
    }
}

}  // namespace

lab::Launch strips_shape(lab::Extent size, int band_rows) {
    const long groups = long(lab::ceil_div(size.x, band_rows)) * groups_per_band(size.y);
    return {{int(lab::ceil_div(groups, owning_lanes * block_warps)), 1}, {32 * block_warps, 1}};
}

void launch_strips(GroupBoard from, Group* to, int band_rows, int generations) {
    const lab::Launch shape = strips_shape({from.rows, from.columns}, band_rows);
    walk_strips<<<shape.grid.x, shape.block.x>>>(from, to, band_rows, generations);
}

// Tall bands waste the least on filling the pipeline, as long as their blocks fill whole waves of the card.
int best_band_rows(lab::Extent size) {
    constexpr int most_waves = 4, tallest_band = 1 << 20;
    const long wave_blocks = long(blocks_per_sm) * lab::device::multiprocessors();
    const auto cost = [&](int band_rows) {
        const long blocks = strips_shape(size, band_rows).grid.x;
        return lab::ceil_div(blocks, wave_blocks) * (band_rows + strip_generations);
    };
    int best = 2;
    for (int waves = 1; waves <= most_waves; waves++) {
        const long bands =
            std::max(1L, waves * wave_blocks * block_warps * owning_lanes / groups_per_band(size.y));
        const int band_rows = int(std::min<long>(2 * lab::ceil_div<long>(size.x, 2 * bands), tallest_band));
        if (cost(band_rows) < cost(best)) best = band_rows;
    }
    return best;
}

}  // namespace life
