// Overlapped tiling (ghost zones), for small boards, where launches cost more than cells: a block takes a
// tile through up to 32 generations.
//
// A tile is one or two groups wide, and a thread holds a few whole rows of it. What lies outside is
// unknown, and that spoils one more ring of cells in each generation. So tiles overlap, and each keeps only
// its core: all rows but `generations` at either end, and all columns but 32 on either side. A core is thus
// an odd number of half-groups wide, and a half-group is 16 bits of each word.
#include "common/device/dependent_launch.h"
#include "common/device/device.h"
#include "kernels.h"
#include "rule.cuh"

namespace life {
namespace {

constexpr int most_tile_rows = 384;
constexpr int half_cells = group_cells / 2, halo_bits = tile_generations / group_words;
static_assert(2 * tile_generations == half_cells, "tiles overlap by half a group");

HOST_DEVICE int count_tiles_across(int pitch, int groups) { return lab::ceil_div(2 * pitch, 2 * groups - 1); }

// A row of a tile.
template <int Groups>
struct Row {
    Group group[Groups];
};

// The 128 cells that begin `bits` bits into the words of `low`, and go on in `high`.
__device__ __forceinline__ Group straddling(const Group& low, const Group& high, int bits) {
    Group cells;
#pragma unroll
    for (int k = 0; k < group_words; k++) cells.word[k] = __funnelshift_r(low.word[k], high.word[k], bits);
    return cells;
}

// From the board's row `x`, for the tile whose core begins with the half-group `half`.
template <int Groups>
__device__ __forceinline__ Row<Groups> load_row(GroupBoard board, long x, int half) {
    Group whole[Groups + 1];
#pragma unroll
    for (int g = 0; g <= Groups; g++) {
        const int index = (half + 1) / 2 - 1 + g;
        const bool on_board = x >= 0 && x < board.rows && index >= 0 && index < board.pitch;
        whole[g] = on_board ? board.groups[x * board.pitch + index] : Group{};
    }
    Row<Groups> row;
#pragma unroll
    for (int g = 0; g < Groups; g++)
        row.group[g] = straddling(whole[g], whole[g + 1], half % 2 == 1 ? halo_bits : 32 - halo_bits);
    return row;
}

// The core is a half-group and then whole groups if `half` is odd, and otherwise the other way round.
template <int Groups>
__device__ __forceinline__ void store_core(Group* board_row, int pitch, int half, const Row<Groups>& row) {
    const bool odd = half % 2 == 1;
#pragma unroll
    for (int g = 0; g < Groups - 1; g++) {
        const int index = (half + 1) / 2 + g;
        if (index < pitch)
            board_row[index] = straddling(row.group[g], row.group[g + 1], odd ? 32 - halo_bits : halo_bits);
    }
    const int index = half / 2 + (odd ? 0 : Groups - 1);
    if (index >= pitch) return;
#pragma unroll
    for (int k = 0; k < group_words; k++) {
        const uint32_t word = odd ? row.group[0].word[k] : row.group[Groups - 1].word[k];
        reinterpret_cast<uint16_t*>(board_row + index)[2 * k + odd] = uint16_t(word >> halo_bits);
    }
}

// Here the rule's lines run across the rows, so that threads exchange cells and not their larger counts.
// Cells die unless their bit is set both in `mask` and in `keep`.
template <int Groups>
__device__ __forceinline__ Row<Groups> next_row(const Row<Groups>& above, const Row<Groups>& cells,
                                                const Row<Groups>& below, const Row<Groups>& mask,
                                                uint32_t keep) {
    Line lines[Groups + 2][group_words] = {};  // with a dead group at either end
#pragma unroll
    for (int g = 0; g < Groups; g++) {
#pragma unroll
        for (int k = 0; k < group_words; k++)
            lines[g + 1][k] =
                count_line(above.group[g].word[k], cells.group[g].word[k], below.group[g].word[k]);
    }
    Row<Groups> next;
#pragma unroll
    for (int g = 0; g < Groups; g++) {
        const Line *line = lines[g + 1], west = lines[g][3], east = lines[g + 2][0];
        const Line before{__funnelshift_l(west.one, line[3].one, 1),
                          __funnelshift_l(west.two, line[3].two, 1)};
        const Line after{__funnelshift_r(line[0].one, east.one, 1),
                         __funnelshift_r(line[0].two, east.two, 1)};
        const TwoLines left = add_lines(line[0], line[1]), right = add_lines(line[2], line[3]);
        const uint32_t* word = cells.group[g].word;
        next.group[g] = masked({{next_state(left, before, word[0]), next_state(left, line[2], word[1]),
                                 next_state(right, line[1], word[2]), next_state(right, after, word[3])}},
                               mask.group[g], keep);
    }
    return next;
}

// A thread holds as many rows as groups. Only its first and last rows go through shared memory, so more rows
// save on that, and fewer give a small board more threads.
template <int Groups>
__global__ void __launch_bounds__(most_tile_rows / Groups)
    overlapped_tiling(GroupBoard from, Group* to, int generations) {
    constexpr int rows = Groups, first = 0, last = rows > 1 ? 1 : 0;
    __shared__ Group exchange[2][last + 1][Groups][most_tile_rows / rows];
    const int thread = threadIdx.x, core_rows = blockDim.x * rows - 2 * generations;
    const unsigned tiles_across = count_tiles_across(from.pitch, Groups);
    const int half = blockIdx.x % tiles_across * (2 * Groups - 1), top = thread * rows - generations;
    const long x = long(blockIdx.x / tiles_across) * core_rows + top;

    Row<Groups> mask, cells[rows + 2];  // the thread's own rows, between those of its two neighbours
    uint32_t keep[rows];
#pragma unroll
    for (int g = 0; g < Groups; g++)
        mask.group[g] = board_mask((half + 2L * g) * half_cells - tile_generations, from.columns);
    lab::wait_for_previous_kernel();
#pragma unroll
    for (int r = 0; r < rows; r++) {
        cells[r + 1] = load_row<Groups>(from, x + r, half);
        keep[r] = x + r >= 0 && x + r < from.rows ? ~0u : 0;
    }

    const int above = max(thread - 1, 0), below = min(thread + 1, int(blockDim.x) - 1);
#pragma unroll 2
    for (int generation = 0; generation < generations; generation++) {
        auto& ends = exchange[generation % 2];
#pragma unroll
        for (int g = 0; g < Groups; g++) {
            ends[first][g][thread] = cells[1].group[g];
            if (rows > 1) ends[last][g][thread] = cells[rows].group[g];
        }
        __syncthreads();  // all rows are written; with double buffering, none is overwritten while read
#pragma unroll
        for (int g = 0; g < Groups; g++) {
            cells[0].group[g] = ends[last][g][above];
            cells[rows + 1].group[g] = ends[first][g][below];
        }
        Row<Groups> next[rows];
#pragma unroll
        for (int r = 0; r < rows; r++)
            next[r] = next_row(cells[r], cells[r + 1], cells[r + 2], mask, keep[r]);
#pragma unroll
        for (int r = 0; r < rows; r++) cells[r + 1] = next[r];
    }

#pragma unroll
    for (int r = 0; r < rows; r++) {
        if (keep[r] != 0 && top + r >= 0 && top + r < core_rows)
            store_core(to + (x + r) * from.pitch, from.pitch, half, cells[r + 1]);
    }
}

}  // namespace

lab::Launch tiles_shape(lab::Extent size, TileShape tile, int generations) {
    if (tile.groups == wide_tile_groups) return wide_tiles_shape(size, tile.rows, generations);
    const int down = lab::ceil_div(size.x, tile.rows - 2 * generations);
    const int across = count_tiles_across(lab::ceil_div(size.y, group_cells), tile.groups);
    return {{down * across, 1}, {tile.rows / tile.groups, 1}};
}

void launch_tiles(GroupBoard from, Group* to, TileShape tile, int generations) {
    if (tile.groups == wide_tile_groups) return launch_wide_tiles(from, to, tile.rows, generations);
    const lab::Launch shape = tiles_shape({from.rows, from.columns}, tile, generations);
    const auto kernel = tile.groups == 1 ? overlapped_tiling<1> : overlapped_tiling<2>;
    lab::launch_dependent(kernel, shape.grid.x, shape.block.x, 0, from, to, generations);
}

// Small tiles finish soonest while the card has room for them all. Large ones overlap less.
TileShape best_tile_shape(lab::Extent size) {
    const int room = 2 * lab::device::multiprocessors();
    const TileShape small_tiles[] = {{96, 1}, {128, 1}, {256, 2}};
    for (const TileShape tile : small_tiles) {
        if (tile.rows > size.x || tiles_shape(size, tile, tile_generations).grid.x <= room) return tile;
    }
    return size.y > 3 * half_cells ? best_wide_tile_shape(size) : TileShape{most_tile_rows, 2};
}

}  // namespace life
