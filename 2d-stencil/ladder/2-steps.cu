// Run it: ./2d-stencil sample 100 256 256 1 1 out.csv --engine steps
//
// Several steps for each trip to memory, which is called temporal blocking. A block loads a tile into shared
// memory, and advances it there. It cannot see the cells around the tile, so the tile's edge goes wrong, by
// one cell a step. Tiles therefore overlap, and a block stores only the middle of its own.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace stencil::ladder {

constexpr int halo = 4;  // the cells at each edge that go wrong, and so the steps of one launch
constexpr int tile_x = 64, tile_y = 48, thread_rows = 8;
constexpr int kept_x = tile_x - 2 * halo, kept_y = tile_y - 2 * halo;

__global__ void advance_in_shared_memory(Plates plates, int tiles_across, int steps) {
    __shared__ double tiles[2][tile_y][tile_x];  // they trade places, as the plates do
    const int j = threadIdx.x;
    const long x = long(blockIdx.x % tiles_across) * kept_x - halo + j;
    const long top = long(blockIdx.x / tiles_across) * kept_y - halo;
    const long column = wrap(x, plates.X_limit);
    for (int i = threadIdx.y; i < tile_y; i += thread_rows)
        tiles[0][i][j] = plates.now[wrap(top + i, plates.Y_limit) * plates.X_limit + column];
    __syncthreads();  // the tile is whole

    for (int step = 1; step <= steps; step++) {
        const auto& old = tiles[(step - 1) % 2];
        // Only the cells that are at least `step` from the edge can still be right.
        for (int i = step + threadIdx.y; i < tile_y - step; i += thread_rows) {
            if (j < step || j >= tile_x - step) continue;
            const double sum = old[i][j] + old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1];
            tiles[step % 2][i][j] = sum * 0.2;
        }
        __syncthreads();  // the new tile is whole, and nobody still reads the old one
    }

    if (j < halo || j >= halo + kept_x || x >= plates.X_limit) return;
    for (int i = halo + threadIdx.y; i < halo + kept_y && top + i < plates.Y_limit; i += thread_rows)
        plates.next[(top + i) * plates.X_limit + x] = tiles[steps % 2][i][j];
}

lab::Timing run_steps(Plates& plates, int steps) {
    const int tiles_across = lab::ceil_div(plates.X_limit, kept_x);
    const dim3 grid(tiles_across * lab::ceil_div(plates.Y_limit, kept_y)), block(tile_x, thread_rows);
    load_kernel(advance_in_shared_memory);

    GpuTimer timer;
    for (int left = steps; left > 0; left -= halo) {
        advance_in_shared_memory<<<grid, block>>>(plates, tiles_across, left < halo ? left : halo);
        std::swap(plates.now, plates.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace stencil::ladder
