// Run it: ./game-of-life random:1 100 256 256 out.csv --engine steps
//
// Several generations for each trip to memory, which is called temporal blocking. A block loads a tile into
// shared memory, and advances it there. It cannot see the cells around the tile, so the tile's edge goes
// wrong, by one cell a generation. Tiles therefore overlap, and a block stores only the middle of its own.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rule.h"
#include "rungs.h"

namespace life::ladder {

constexpr int halo = 8;  // the rows above and below that go wrong; at each side, one word is enough
constexpr int tile_words = 32, tile_rows = 128, rows_per_thread = 16;
constexpr int kept_words = tile_words - 2, kept_rows = tile_rows - 2 * halo;

__global__ void advance_tiles(Boards boards, int tiles_across, int generations) {
    // The extra ring is for the threads at the tile's edge to read.
    __shared__ unsigned tile[tile_rows + 2][tile_words + 2];
    const int thread = threadIdx.y * tile_words + threadIdx.x;
    if (thread < tile_rows + 2) tile[thread][0] = tile[thread][tile_words + 1] = 0;
    if (thread < tile_words) tile[0][thread + 1] = tile[tile_rows + 1][thread + 1] = 0;

    // A thread owns a column of words. It begins at word w of row x, which is tile[i][j].
    const int i = threadIdx.y * rows_per_thread + 1, j = threadIdx.x + 1;
    const long x = long(blockIdx.x / tiles_across) * kept_rows + i - 1 - halo;
    const int w = int(blockIdx.x % tiles_across) * kept_words + j - 2;
    unsigned cells[rows_per_thread], words[rows_per_thread];
    for (int r = 0; r < rows_per_thread; r++) {
        cells[r] = x + r >= 0 && x + r < boards.X_limit ? cells_of_word(w, boards.Y_limit) : 0;
        words[r] = cells[r] != 0 ? boards.now[(x + r) * boards.pitch + w] : 0;
    }

    const auto count = [&](int row) { return count_row(tile[row][j - 1], tile[row][j], tile[row][j + 1]); };
    for (int generation = 0; generation < generations; generation++) {
        for (int r = 0; r < rows_per_thread; r++) tile[i + r][j] = words[r];
        __syncthreads();  // the tile is whole
        Counts above = count(i - 1), level = count(i);
        for (int r = 0; r < rows_per_thread; r++) {
            const Counts below = count(i + r + 1);
            words[r] = apply_rule(words[r], above, level, below) & cells[r];
            above = level;
            level = below;
        }
        __syncthreads();  // everyone has read it before it is overwritten
    }

    for (int r = 0; r < rows_per_thread; r++) {
        const bool kept = i + r > halo && i + r <= halo + kept_rows && j > 1 && j <= 1 + kept_words;
        if (kept && cells[r] != 0) boards.next[(x + r) * boards.pitch + w] = words[r];
    }
}

lab::Timing run_steps(Boards& boards, int generations) {
    const int tiles_across = lab::ceil_div(boards.pitch, kept_words);
    const dim3 grid(tiles_across * lab::ceil_div(boards.X_limit, kept_rows));
    const dim3 block(tile_words, tile_rows / rows_per_thread);
    load_kernel(advance_tiles);

    GpuTimer timer;
    for (int left = generations; left > 0; left -= halo) {
        advance_tiles<<<grid, block>>>(boards, tiles_across, left < halo ? left : halo);
        std::swap(boards.now, boards.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace life::ladder
