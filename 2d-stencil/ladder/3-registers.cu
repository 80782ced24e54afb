// Run it: ./2d-stencil sample 100 256 256 1 1 out.csv --engine registers
//
// A column of cells in registers. Shared memory is the limit now, with five loads for each cell. So a thread
// keeps a column of the tile in registers, where it has each cell and those above and below it. Only the left
// and right neighbours still come from shared memory. One tile there is enough, so it can be twice as large.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace stencil::ladder {

constexpr int halo = 6;  // the cells at each edge that go wrong, and so the steps of one launch
constexpr int tile_x = 64, tile_y = 96, rows_per_thread = 12;
constexpr int kept_x = tile_x - 2 * halo, kept_y = tile_y - 2 * halo;

__global__ void advance_in_registers(Plates plates, int tiles_across, int steps) {
    __shared__ double tile[tile_y][tile_x];
    // The thread's column begins at cell (x, y), which is tile[i][j].
    const int i = threadIdx.y * rows_per_thread, j = threadIdx.x;
    const long x = long(blockIdx.x % tiles_across) * kept_x - halo + j;
    const long y = long(blockIdx.x / tiles_across) * kept_y - halo + i;
    const long column = wrap(x, plates.X_limit);
    double cells[rows_per_thread];
    long row = wrap(y, plates.Y_limit);
    for (int r = 0; r < rows_per_thread; r++) {
        cells[r] = plates.now[row * plates.X_limit + column];
        row = row == plates.Y_limit - 1 ? 0 : row + 1;
    }

    // The tile's edge goes wrong in any case, so a cell there may stand in for its missing neighbour.
    const int left = max(j - 1, 0), right = min(j + 1, tile_x - 1);
    const int above = max(i - 1, 0), below = min(i + rows_per_thread, tile_y - 1);
    for (int step = 0; step < steps; step++) {
        for (int r = 0; r < rows_per_thread; r++) tile[i + r][j] = cells[r];
        __syncthreads();  // the tile is whole
        double up = tile[above][j];
        for (int r = 0; r < rows_per_thread; r++) {
            const double down = r + 1 < rows_per_thread ? cells[r + 1] : tile[below][j];
            const double sum = cells[r] + up + down + tile[i + r][left] + tile[i + r][right];
            up = cells[r];
            // nvcc may fuse a plain `* 0.2` with the next step's sum, which would change the last bit.
            cells[r] = __dmul_rn(sum, 0.2);
        }
        __syncthreads();  // everyone has read it before it is overwritten
    }

    if (j < halo || j >= halo + kept_x || x >= plates.X_limit) return;
    for (int r = 0; r < rows_per_thread; r++) {
        if (i + r >= halo && i + r < halo + kept_y && y + r < plates.Y_limit)
            plates.next[(y + r) * plates.X_limit + x] = cells[r];
    }
}

lab::Timing run_registers(Plates& plates, int steps) {
    const int tiles_across = lab::ceil_div(plates.X_limit, kept_x);
    const dim3 grid(tiles_across * lab::ceil_div(plates.Y_limit, kept_y));
    const dim3 block(tile_x, tile_y / rows_per_thread);
    load_kernel(advance_in_registers);

    GpuTimer timer;
    for (int left = steps; left > 0; left -= halo) {
        advance_in_registers<<<grid, block>>>(plates, tiles_across, left < halo ? left : halo);
        std::swap(plates.now, plates.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace stencil::ladder
