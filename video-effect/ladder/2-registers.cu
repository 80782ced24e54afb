// Run it: ./video-effect ../data/video/bounce.mkv out.mp4 blur --engine registers
//
// A sliding window in registers. So far, a thread loads each value of the tile once for every row of weights.
// If the kernel's side is known when compiling, the weights fit in registers, and the thread can walk down
// its column just once: each value that it loads goes into all of the sums that need it.
#include "common/device/streams_timer.h"
#include "rungs.h"

namespace video::ladder {

constexpr int tile_x = 256;  // a thread for each of the tile's columns
constexpr int kept_y = 16;   // the rows that a block writes

template <int SIDE>
__global__ void convolve_sliding(Batch batch, int tiles_across) {
    constexpr int half = SIDE / 2, tile_y = kept_y + 2 * half;
    __shared__ float tile[tile_y][tile_x];
    const int values = 3 * batch.shape.width, height = batch.shape.height;
    const int pitch = int(batch.shape.pitch());
    const size_t frame = blockIdx.y * batch.shape.bytes();
    const int j = threadIdx.x, top = blockIdx.x / tiles_across * kept_y;
    const int x = int(blockIdx.x % tiles_across) * (tile_x - 6 * half) - 3 * half + j;

    const uint8_t* in = batch.in + frame + min(max(x, 0), values - 1);
    for (int i = 0; i < tile_y; i++)
        tile[i][j] = from_byte(in[long(min(max(top - half + i, 0), height - 1)) * pitch]);
    __syncthreads();  // the tile is whole
    if (j < 3 * half || j >= tile_x - 3 * half || x >= values) return;

    float weights[SIDE * SIDE], sums[kept_y] = {};
    for (int tap = 0; tap < SIDE * SIDE; tap++) weights[tap] = batch.weights[tap];
        // Row i of the tile meets row `row` of the weights in sum i - row, so each sum keeps the course's
        // order.
#pragma unroll  // an array stays in registers only if all of its indices are constants
    for (int i = 0; i < tile_y; i++) {
        for (int column = 0; column < SIDE; column++) {
            const float value = tile[i][j + 3 * (column - half)];
            for (int row = 0; row < SIDE; row++) {
                if (i - row >= 0 && i - row < kept_y)
                    sums[i - row] = fmaf(value, weights[row * SIDE + column], sums[i - row]);
            }
        }
    }

    for (int i = 0; i < kept_y; i++) {
        const int y = top + i;
        const bool inside = x >= 3 * half && x < values - 3 * half && y >= half && y < height - half;
        if (y < height) batch.out[frame + long(y) * pitch + x] = to_byte(inside ? sums[i] : 0, batch.target);
    }
}

template <int SIDE>
static lab::Timing run_side(const Batch& batch) {
    const int tiles_across = lab::ceil_div(3 * batch.shape.width, tile_x - 3 * (SIDE - 1));
    const dim3 grid(tiles_across * lab::ceil_div(batch.shape.height, kept_y), batch.frames), block(tile_x);
    load_kernel(convolve_sliding<SIDE>);

    StreamsTimer timer;
    convolve_sliding<SIDE><<<grid, block>>>(batch, tiles_across);
    return {timer.seconds(), grid, block};
}

// The four named effects have these two sides. Larger kernels stay on the rung before.
lab::Timing run_registers(const Batch& batch) {
    return batch.side == 3 ? run_side<3>(batch) : batch.side == 5 ? run_side<5>(batch) : run_tile(batch);
}

}  // namespace video::ladder
