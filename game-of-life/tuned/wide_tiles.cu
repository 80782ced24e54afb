// Overlapped tiling as in tiles.cu, for boards of middle size, which fit in the registers of the whole card.
// There the instructions for each cell count, so these tiles are laid out to need no masks and few shifts.
//
// A tile is four groups of the board wide. A thread holds some rows of one group, gets the cells beside them
// by shuffles, and the rows above and below through shared memory. Neighbouring tiles share a group:
//
//   tile 0   [####|####|####|##..]                    # the core, which the tile stores
//   tile 1                  [..##|####|####|##..]     . spoilt within 64 generations
//
// Whatever lies outside a tile counts as dead. At the board's edges that is true, so the outer tiles end
// where the board does, and their cores reach to the edge.
#include <cmath>

#include "common/device/dependent_launch.h"
#include "common/device/device.h"
#include "kernels.h"
#include "rule.cuh"

namespace life {
namespace {

constexpr int threads = 256, across = wide_tile_groups, down = threads / across;
constexpr int most_generations = group_cells / 2;

// Factors for the words that come from the lanes to the left and right: 1, or 0 where the tile ends. A mask
// would do too, but the units for logic are the limit here, and those that multiply are idle.
struct Sides {
    uint32_t left, right;
};

__device__ __forceinline__ RowLines count_row(const Group& cells, Sides sides) {
    return count_row(__shfl_up_sync(all_lanes, cells.word[3], 1) * sides.left, cells,
                     __shfl_down_sync(all_lanes, cells.word[0], 1) * sides.right);
}

// One counted row for each thread, between two rows of threads that do not exist and stay 0.
struct SharedLines {
    static constexpr int places = across + threads + across;
    uint4 halves[2][places];

    __device__ __forceinline__ void put(int thread, const RowLines& row) {
        const Line* line = row.line;
        halves[0][across + thread] = {line[0].one, line[0].two, line[1].one, line[1].two};
        halves[1][across + thread] = {line[2].one, line[2].two, line[3].one, line[3].two};
    }

    __device__ __forceinline__ RowLines get(int thread) const {
        const uint4 a = halves[0][across + thread], b = halves[1][across + thread];
        return {{{a.x, a.y}, {a.z, a.w}, {b.x, b.y}, {b.z, b.w}}};
    }
};

struct Exchange {
    SharedLines first_rows, last_rows;
};

template <int Rows>
__device__ __forceinline__ void next_generation(Group (&cells)[Rows], Sides sides, Exchange& exchange) {
    const int thread = threadIdx.x;
    RowLines lines[Rows + 2];  // of the thread's own rows, between those of its two neighbours
    lines[1] = count_row(cells[0], sides);
    lines[Rows] = count_row(cells[Rows - 1], sides);
#pragma unroll
    for (int r = 1; r < Rows - 1; r++) lines[r + 1] = count_row(cells[r], sides);
    exchange.first_rows.put(thread, lines[1]);
    exchange.last_rows.put(thread, lines[Rows]);
    __syncthreads();  // all rows are written; with double buffering, none is overwritten while read
    lines[0] = exchange.last_rows.get(thread - across);
    lines[Rows + 1] = exchange.first_rows.get(thread + across);
#pragma unroll
    for (int r = 0; r < Rows; r += 2) {
#pragma unroll
        for (int k = 0; k < group_words; k++) {
            const TwoLines pair = add_lines(lines[r + 1].line[k], lines[r + 2].line[k]);
            cells[r].word[k] = next_state(pair, lines[r].line[k], cells[r].word[k]);
            if (r + 1 < Rows)
                cells[r + 1].word[k] = next_state(pair, lines[r + 3].line[k], cells[r + 1].word[k]);
        }
    }
}

// Half of a group is 16 bits of each word. The four lanes of a tile's row each take one of the words that
// lane `owner` has, so that storing them is one request to the L2 cache and not four.
__device__ __forceinline__ uint32_t own_word_of(const Group& cells, int owner) {
    static_assert(across == group_words);
    uint32_t own = 0;
#pragma unroll
    for (int k = 0; k < group_words; k++) {
        const uint32_t word = __shfl_sync(all_lanes, cells.word[k], owner, across);
        if (int(threadIdx.x) % across == k) own = word;
    }
    return own;
}

HOST_DEVICE int count_tiles_across(int pitch) {
    return pitch == 1 ? 1 : lab::ceil_div(pitch - 1, across - 1);
}

// A `ragged` board ends within a group, or has fewer rows than a tile. Only there must cells be masked.
template <int Rows, bool ragged>
__global__ void __launch_bounds__(threads, 1) wide_tiling(GroupBoard from, Group* to, int generations) {
    constexpr int tile_rows = down * Rows;
    const int thread = threadIdx.x, lane = thread % across;
    const unsigned tiles_across = count_tiles_across(from.pitch), tile_y = blockIdx.x % tiles_across;
    const int group = tile_y * (across - 1) + lane;
    const bool exists = group < from.pitch;

    // The lowest tile is moved up to end with the board.
    const int top = blockIdx.x / tiles_across * (tile_rows - 2 * generations);
    const int lowest_top = max(from.rows - tile_rows, 0), x = min(top, lowest_top) + thread / across * Rows;
    const int core_begin = top == 0 ? 0 : top + generations;
    const int core_end = top >= lowest_top ? from.rows : top + tile_rows - generations;
    const auto on_board = [&](int r) { return !ragged || x + r < from.rows; };
    const auto place = [&](Group* board, int r) { return board + long(x + r) * from.pitch + group; };

    const Group mask = board_mask(long(group) * group_cells, from.columns);
    Sides sides{exists && lane > 0, exists && lane < across - 1};  // a lane without cells stays dead
#ifdef __CUDA_ARCH__
    asm("" : "+r"(sides.left), "+r"(sides.right));  // or nvcc turns the products into logic
#endif
    __shared__ Exchange exchanges[2];
    if (thread < across) {
        for (Exchange& exchange : exchanges) {
            exchange.last_rows.put(thread - across, {});
            exchange.first_rows.put(threads + thread, {});
        }
    }

    Group cells[Rows];
    lab::wait_for_previous_kernel();
#pragma unroll
    for (int r = 0; r < Rows; r++) cells[r] = exists && on_board(r) ? *place(from.groups, r) : Group{};
#pragma unroll 1
    for (int generation = 0; generation < generations; generation++) {
        next_generation(cells, sides, exchanges[generation % 2]);
#pragma unroll
        for (int r = 0; r < Rows; r++) {
            if (ragged) cells[r] = masked(cells[r], mask, on_board(r) ? ~0u : 0);
        }
    }

    const bool shares_first = tile_y > 0, shares_last = tile_y < tiles_across - 1;
    const bool whole = exists && !(lane == 0 && shares_first) && !(lane == across - 1 && shares_last);
#pragma unroll
    for (int r = 0; r < Rows; r++) {
        const uint32_t of_first = own_word_of(cells[r], 0), of_last = own_word_of(cells[r], across - 1);
        const bool in_core = x + r >= core_begin && x + r < core_end;
        auto* const halves = reinterpret_cast<uint16_t(*)[group_words][2]>(place(to, r) - lane);
        if (in_core && whole) *place(to, r) = cells[r];
        if (in_core && shares_first) halves[0][lane][1] = uint16_t(of_first >> 16);
        if (in_core && shares_last) halves[across - 1][lane][0] = uint16_t(of_last);
    }
}

template <size_t Index = 0>
auto kernel_for(int tile_rows, bool ragged) {
    if constexpr (Index + 1 < std::size(wide_tile_rows)) {
        if (tile_rows != wide_tile_rows[Index]) return kernel_for<Index + 1>(tile_rows, ragged);
    }
    constexpr int rows = wide_tile_rows[Index] / down;
    return ragged ? wide_tiling<rows, true> : wide_tiling<rows, false>;
}

}  // namespace

lab::Launch wide_tiles_shape(lab::Extent size, int tile_rows, int generations) {
    const int tiles_down = 1 + lab::ceil_div(std::max(size.x - tile_rows, 0), tile_rows - 2 * generations);
    return {{tiles_down * count_tiles_across(lab::ceil_div(size.y, group_cells)), 1}, {threads, 1}};
}

void launch_wide_tiles(GroupBoard from, Group* to, int tile_rows, int generations) {
    const lab::Launch shape = wide_tiles_shape({from.rows, from.columns}, tile_rows, generations);
    const bool ragged = from.columns % group_cells != 0 || from.rows < tile_rows;
    lab::launch_dependent(kernel_for(tile_rows, ragged), shape.grid.x, shape.block.x, 0, from, to,
                          generations);
}

// Long passes save launches, and short ones overlap less. Above all, the tiles should just fill the card.
TileShape best_wide_tile_shape(lab::Extent size) {
    // In the time that one row of a tile takes for one generation, as measured on an H100.
    constexpr double launch_cost = 2000, exchange_cost = 40, load_and_store_cost = 3;
    const int multiprocessors = lab::device::multiprocessors();
    TileShape best{};
    double least = HUGE_VAL;
    for (const int rows : wide_tile_rows) {
        for (int generations = strip_generations; generations <= most_generations; generations++) {
            const int turns =
                lab::ceil_div(wide_tiles_shape(size, rows, generations).grid.x, multiprocessors);
            const double tile = generations * (rows + exchange_cost) + load_and_store_cost * rows;
            const double cost = (launch_cost + turns * tile) / generations;
            if (cost >= least) continue;
            least = cost;
            best = {rows, across, generations};
        }
    }
    return best;
}

}  // namespace life
