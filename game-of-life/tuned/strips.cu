// Temporal blocking with a sliding window, for large boards: a warp walks down a strip and carries 8
// generations in registers, so the board crosses the memory bus once in 8 generations.
//
// Two rows at a time enter a pipeline. Stage g turns rows of generation g into rows of generation g + 1, one
// row higher up, from what it remembers of the two rows before.
//
// The board is cut into bands, and the bands' groups are numbered in one sequence, with at least one dead
// cell after each band's last column. A warp takes 32 consecutive groups of that sequence, so no lane idles
// at any width. Its outer two lanes only feed their neighbours: the adjacent warps own those groups.
//
// One launch can make many passes. A block then waits only for the blocks around it in the pass before, so
// the next pass starts while this one ends.
#include <algorithm>

#include "common/device/async_copy.h"
#include "common/device/dependent_launch.h"
#include "common/device/device.h"
#include "common/device/tickets.h"
#include "kernels.h"
#include "rule.cuh"

namespace life {
namespace {

constexpr int owning_lanes = 30;
constexpr int block_warps = 4;    // one for each of a multiprocessor's schedulers
constexpr int blocks_per_sm = 2;  // a thread needs most of its 255 registers

// Rows are fetched this many steps ahead, into a ring buffer in which each thread has its own column. As
// plain loads they would need registers, and the compiler saves those by loading too late.
constexpr int steps_ahead = 3, ring_rows = 2 * (steps_ahead + 1);
using Ring = Group[ring_rows][32 * block_warps];

// What a stage remembers of its last two rows.
struct Stage {
    RowLines upper, lower;
    Group lower_cells;
};

// Rows, counted from the first of a lane's band.
struct RowRange {
    int begin;
    unsigned count;
    __device__ bool holds(int row) const { return unsigned(row) - unsigned(begin) < count; }
};

// One lane's share: a column of groups.
struct Strip {
    RowRange stored, owned;
    Group mask;
    int left_lane, right_lane;
    int row_bytes;
};

HOST_DEVICE int groups_per_band(int columns) { return columns / group_cells + 1; }

__device__ __forceinline__ RowLines count_row(const Group& cells, const Strip& strip) {
    const uint32_t left = __shfl_sync(all_lanes, cells.word[3], strip.left_lane);
    return count_row(left, cells, __shfl_sync(all_lanes, cells.word[0], strip.right_lane));
}

// Takes rows r and r + 1, and leaves rows r - 1 and r of the next generation in their place.
__device__ __forceinline__ void run_stage(Stage& stage, Group (&rows)[2], const Strip& strip) {
    const Stage next{count_row(rows[0], strip), count_row(rows[1], strip), rows[1]};
#pragma unroll
    for (int k = 0; k < group_words; k++) {
        const TwoLines pair = add_lines(stage.lower.line[k], next.upper.line[k]);
        rows[1].word[k] = next_state(pair, next.lower.line[k], rows[0].word[k]);
        rows[0].word[k] = next_state(pair, stage.upper.line[k], stage.lower_cells.word[k]);
    }
    stage = next;
}

// One instruction. Left to itself, nvcc keeps a pointer for each row of a turn, and runs out of registers.
template <class T>
__device__ __forceinline__ T* at_row(T* first, int row, const Strip& strip) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(first) : "r"(row), "r"(strip.row_bytes));
    __builtin_assume(__isGlobal(first));
    return first;
#else
    return first + long(row) * (strip.row_bytes / int(sizeof(Group)));
#endif
}

// Cells off the board must die after every generation. There are some in every row of a `ragged` board, which
// is not a whole number of groups wide, and in whole rows `near_end`: at the board's top or bottom.
template <bool ragged>
struct Pipeline {
    const Strip strip;
    const Group* const from;  // at the band's first row
    Group* const to;
    Ring& ring;
    Stage stages[strip_generations];

    __device__ __forceinline__ Group& slot(int even_row, int i) const {
        return ring[(even_row & (ring_rows - 1)) + i][threadIdx.x];
    }

    __device__ __forceinline__ void fetch(int row) {
#pragma unroll
        for (int i = 0; i < 2; i++)
            lab::async_copy<sizeof(Group)>(&slot(row, i), at_row(from, row + i, strip),
                                           strip.stored.holds(row + i));
        lab::async_commit();
    }

    template <bool near_end>
    __device__ __forceinline__ void clear_outside(Group& cells, int row) const {
        const uint32_t keep = !near_end || strip.stored.holds(row) ? ~0u : 0;
        if (ragged || near_end) cells = masked(cells, ragged ? strip.mask : cells, keep);
    }

    // Feeds `row` and `row + 1` through the first `depth` stages.
    template <int depth, bool near_end, bool stores = true>
    __device__ __forceinline__ void step(int row) {
        lab::async_wait<steps_ahead - 1>();
        Group rows[2] = {slot(row, 0), slot(row, 1)};
        fetch(row + 2 * steps_ahead);
#pragma unroll
        for (int g = 0; g < depth; g++) {
            run_stage(stages[g], rows, strip);
            clear_outside<near_end>(rows[0], row - g - 1);
            clear_outside<near_end>(rows[1], row - g);
        }
#pragma unroll
        for (int i = 0; i < 2; i++) {
            if (stores && strip.owned.holds(row - depth + i)) *at_row(to, row - depth + i, strip) = rows[i];
        }
    }

    // Real rows reach stage g in step g, so at first the later stages can rest. They join in two by two.
    template <int depth = 2>
    __device__ __forceinline__ void fill() {
        constexpr int end = 2 * depth - strip_generations;
#pragma unroll 1
        for (int row = end - 4; row < end; row += 2) step<depth, true, false>(row);
        if constexpr (depth < strip_generations) fill<depth + 2>();
    }

    // With two steps a turn, a stage's old and new rows trade registers and need not be moved.
    template <bool near_end>
    __device__ __forceinline__ void run(int& row, int end) {
#pragma unroll 1
        for (; row < end; row += 4) {
            step<strip_generations, near_end>(row);
            step<strip_generations, near_end>(row + 2);
        }
    }
};

template <bool ragged>
__device__ __forceinline__ void walk_down(GroupBoard from, Group* to, int band_rows, int block) {
    constexpr int depth = strip_generations;
    const int lane = threadIdx.x % 32;
    const long warp = long(block) * block_warps + threadIdx.x / 32;
    const long place = warp * owning_lanes + lane - 1;
    const long band = max(place, 0L) / groups_per_band(from.columns);
    const long group = place - band * groups_per_band(from.columns);  // -1 for the very first lane

    // The last band is moved up to end with the board, so that no band has the edge inside it.
    const long first_owned = band * band_rows;
    const int first_row = int(min(first_owned, long(from.rows - band_rows)));
    const bool exists = group >= 0 && group < from.pitch && first_owned < from.rows;
    const bool owns = exists && lane > 0 && lane <= owning_lanes;
    const int moved = owns ? int(first_owned - first_row) : band_rows;
    // A lane without cells is its own neighbour, and so stays dead.
    const Strip strip{{-first_row, exists ? unsigned(from.rows) : 0},
                      {moved, unsigned(band_rows - moved)},
                      board_mask(group * group_cells, from.columns),
                      lane - exists,
                      lane + exists,
                      from.pitch * int(sizeof(Group))};

    __shared__ Ring ring;
    const long origin = long(first_row) * from.pitch + group;
    Pipeline<ragged> pipeline{strip, from.groups + origin, to + origin, ring, {}};
    lab::wait_for_previous_kernel();
#pragma unroll
    for (int step = 0; step < steps_ahead; step++) pipeline.fetch(2 * step - depth);
    pipeline.fill();

    const bool meets_bottom = __any_sync(all_lanes, from.rows - first_row < band_rows + depth);
    int row = depth;
    pipeline.template run<false>(row, meets_bottom ? band_rows - 3 : band_rows + depth);
    pipeline.template run<true>(row, band_rows + depth);
    lab::async_wait<0>();
}

struct Schedule {
    int blocks;  // of one pass
    int reach;   // blocks that are further apart than this share no cells
    unsigned* tickets;
    int* passes_made;  // by each block
};

// Until the blocks around this one have written what it reads, and read what it overwrites.
__device__ __forceinline__ void wait_for_neighbours(const Schedule& schedule, int block, int pass) {
    const int first = max(block - schedule.reach, 0), last = min(block + schedule.reach, schedule.blocks - 1);
    for (int other = first + threadIdx.x; other <= last; other += blockDim.x)
        lab::wait_until([&] { return atomicAdd(schedule.passes_made + other, 0) >= pass; });
    __syncthreads();  // each thread has waited for some of them
}

template <bool ragged>
__global__ void __launch_bounds__(32 * block_warps, blocks_per_sm)
    temporal_blocking(GroupBoard board, Group* spare, int band_rows, Schedule schedule) {
    const bool many_passes = int(gridDim.x) > schedule.blocks;
    const int turn = many_passes ? lab::take_ticket(schedule.tickets) : int(blockIdx.x);
    const int pass = many_passes ? __shfl_sync(all_lanes, turn / schedule.blocks, 0) : 0;
    const int block = turn - pass * schedule.blocks;
    if (pass > 0) wait_for_neighbours(schedule, block, pass);

    const GroupBoard from{pass % 2 == 0 ? board.groups : spare, board.rows, board.columns, board.pitch};
    walk_down<ragged>(from, pass % 2 == 0 ? spare : board.groups, band_rows, block);
    if (many_passes) lab::signal(schedule.passes_made + block, pass + 1);
}

}  // namespace

lab::Launch strips_shape(lab::Extent size, int band_rows) {
    const long groups = long(lab::ceil_div(size.x, band_rows)) * groups_per_band(size.y);
    return {{int(lab::ceil_div(groups, owning_lanes * block_warps)), 1}, {32 * block_warps, 1}};
}

void launch_strips(GroupBoard board, Group* spare, int band_rows, int passes, int* counts) {
    const lab::Launch shape = strips_shape({board.rows, board.columns}, band_rows);
    const long bands = lab::ceil_div(strip_generations, band_rows) + 1;  // one more, as the last is moved up
    const long reach = lab::ceil_div(bands * groups_per_band(board.columns) + 1, owning_lanes * block_warps);
    const Schedule schedule{shape.grid.x, int(reach), reinterpret_cast<unsigned*>(counts), counts + 1};
    if (passes > 1) CUDA_CHECK(cudaMemsetAsync(counts, 0, (1 + schedule.blocks) * sizeof(int)));
    const auto kernel = board.columns % group_cells == 0 ? temporal_blocking<false> : temporal_blocking<true>;
    lab::launch_dependent(kernel, passes * schedule.blocks, shape.block.x, 0, board, spare,
                          std::min(band_rows, board.rows), schedule);
}

int best_passes_in_a_launch(lab::Extent size, int band_rows) {
    // If a pass leaves room on the card, blocks of the next only wait there, which costs more than a launch.
    if (strips_shape(size, band_rows).grid.x <= lab::device::multiprocessors()) return 1;
    // A kernel that runs for seconds would be stopped on a card that also drives a screen.
    constexpr double most_cells = 4e10, most_passes = 128;
    return int(std::clamp(most_cells / size.x / size.y, 1.0, most_passes));
}

// Tall bands waste the least on filling the pipeline, as long as every multiprocessor gets as many blocks.
int best_band_rows(lab::Extent size) {
    constexpr int most_blocks_per_sm = 8, tallest_band = 1 << 20;
    constexpr double second_block = 0.7;  // measured: what a block adds to the time of one that runs alone
    const long multiprocessors = lab::device::multiprocessors();
    const auto cost = [&](int band_rows) {
        const long blocks = lab::ceil_div<long>(strips_shape(size, band_rows).grid.x, multiprocessors);
        const long seconds = blocks / blocks_per_sm, firsts = blocks - seconds;
        return (firsts + second_block * seconds) * (band_rows + 2 * strip_generations);
    };
    int best = 2;
    for (int blocks = 1; blocks <= most_blocks_per_sm; blocks++) {
        const long lanes = blocks * multiprocessors * block_warps * owning_lanes;
        const long bands = std::max(1L, lanes / groups_per_band(size.y));
        const int band_rows = int(std::min<long>(2 * lab::ceil_div<long>(size.x, 2 * bands), tallest_band));
        if (cost(band_rows) < cost(best)) best = band_rows;
    }
    return best;
}

}  // namespace life
