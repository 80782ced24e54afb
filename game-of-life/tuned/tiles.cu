// Overlapped tiling (ghost zones), for small boards, where launches cost more than cells: a block takes a
// tile through up to 32 generations.
//
// A tile is 128 columns wide, with a thread for each row. What lies outside is unknown, and that spoils one
// more ring of cells in each generation. So tiles overlap, and each keeps only its middle: 64 columns, which
// are 16 bits of each word, and all rows but `generations` at either end.
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "kernels.h"
#include "rule.cuh"

namespace life {
namespace {

constexpr int max_tile_rows = 256;
constexpr int kept_columns = group_cells - 2 * tile_generations;
constexpr int halo_bits = tile_generations / group_words;
static_assert(kept_columns == 16 * group_words, "the middle of a word is stored as one uint16_t");

// The 128 cells of a row from column `first` on, which straddle two groups.
__device__ Group load_straddling(GroupBoard board, long x, long first) {
    const long right = (first + group_cells) / group_cells, left = right - 1;
    const Group low = left >= 0 ? board.groups[x * board.pitch + left] : Group{};
    const Group high = right < board.pitch ? board.groups[x * board.pitch + right] : Group{};
    const int shift = int(first - left * group_cells) / group_words;
    Group cells;
#pragma unroll
    for (int k = 0; k < group_words; k++) cells.word[k] = __funnelshift_r(low.word[k], high.word[k], shift);
    return cells;
}

// Here the rule's lines run across the rows, so that threads exchange cells and not their larger counts.
__device__ __forceinline__ Group next_row(Group above, Group cells, Group below, Group mask) {
    Line line[group_words];
#pragma unroll
    for (int k = 0; k < group_words; k++) line[k] = count_line(above.word[k], cells.word[k], below.word[k]);
    const Line before{line[3].one << 1, line[3].two << 1}, after{line[0].one >> 1, line[0].two >> 1};
    const TwoLines left = add_lines(line[0], line[1]), right = add_lines(line[2], line[3]);
    return {{next_state(left, before, cells.word[0]) & mask.word[0],
             next_state(left, line[2], cells.word[1]) & mask.word[1],
             next_state(right, line[1], cells.word[2]) & mask.word[2],
             next_state(right, after, cells.word[3]) & mask.word[3]}};
}

__global__ void __launch_bounds__(max_tile_rows)
    overlapped_tiling(GroupBoard from, Group* to, int generations) {
    __shared__ Group exchange[2][max_tile_rows];
    const int row = threadIdx.x, tile_rows = blockDim.x;
    const unsigned tiles_across = 2 * from.pitch;
    const unsigned across = blockIdx.x % tiles_across, down = blockIdx.x / tiles_across;
    const long x = long(down) * (tile_rows - 2 * generations) + row - generations;
    const long first_column = long(across) * kept_columns - tile_generations;

    const bool on_board = x >= 0 && x < from.rows;
    const Group mask = on_board ? board_mask(first_column, from.columns) : Group{};
    Group cells = on_board ? load_straddling(from, x, first_column) : Group{};

    const int above = max(row - 1, 0), below = min(row + 1, tile_rows - 1);
#pragma unroll 2
    for (int generation = 0; generation < generations; generation++) {
        Group* rows = exchange[generation % 2];
        rows[row] = cells;
        __syncthreads();  // all rows are written; with double buffering, none is overwritten while read
        cells = next_row(rows[above], cells, rows[below], mask);
    }

    if (on_board && row >= generations && row < tile_rows - generations) {
        auto* halves = reinterpret_cast<uint16_t*>(&to[x * from.pitch + across / 2]);
#pragma unroll
        for (int k = 0; k < group_words; k++)
            halves[2 * k + across % 2] = uint16_t(cells.word[k] >> halo_bits);
    }
}

}  // namespace

lab::Launch tiles_shape(lab::Extent size, int tile_rows, int generations) {
    const int down = lab::ceil_div(size.x, tile_rows - 2 * generations);
    return {{down * 2 * lab::ceil_div(size.y, group_cells), 1}, {tile_rows, 1}};
}

void launch_tiles(GroupBoard from, Group* to, int tile_rows, int generations) {
    const lab::Launch shape = tiles_shape({from.rows, from.columns}, tile_rows, generations);
    overlapped_tiling<<<shape.grid.x, shape.block.x>>>(from, to, generations);
}

// Low tiles finish soonest while the card has room for them all. Tall ones overlap less.
int best_tile_rows(lab::Extent size) {
    const int room = 2 * lab::device::multiprocessors();
    for (int rows : {96, 128}) {
        if (rows > size.x || tiles_shape(size, rows, tile_generations).grid.x <= room) return rows;
    }
    return max_tile_rows;
}

}  // namespace life
