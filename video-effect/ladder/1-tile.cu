// Run it: ./video-effect ../data/video/bounce.mkv out.mp4 blur --engine tile
//
// A tile in shared memory. The course's kernel loads each value from global memory once for every weight.
// Here a block loads a tile once, straight from the decoder's bytes, and all of its sums read the floats
// there. Tiles overlap by the weights' reach. A row is 3 * width values, and a pixel's neighbour is three
// places on.
#include "common/device/streams_timer.h"
#include "rungs.h"

namespace video::ladder {

constexpr int tile_x = 256;  // a thread for each of the tile's columns
constexpr int kept_y = 16;   // the rows that a block writes

// blockIdx.y picks the frame.
__global__ void convolve_tiles(Batch batch, int tiles_across) {
    extern __shared__ float tile[];
    const int values = 3 * batch.shape.width, height = batch.shape.height, side = batch.side, half = side / 2;
    const int pitch = int(batch.shape.pitch());
    const size_t frame = blockIdx.y * batch.shape.bytes();
    const int j = threadIdx.x, top = blockIdx.x / tiles_across * kept_y;
    const int x = int(blockIdx.x % tiles_across) * (tile_x - 6 * half) - 3 * half + j;

    // What lies outside the frame reaches only the black border, so the nearest value may stand in for it.
    const uint8_t* in = batch.in + frame + min(max(x, 0), values - 1);
    for (int i = 0; i < kept_y + 2 * half; i++)
        tile[i * tile_x + j] = from_byte(in[long(min(max(top - half + i, 0), height - 1)) * pitch]);
    __syncthreads();  // the tile is whole
    if (j < 3 * half || j >= tile_x - 3 * half || x >= values) return;

    float sums[kept_y] = {};
    for (int row = 0; row < side; row++) {
        for (int column = 0; column < side; column++) {
            const float weight = batch.weights[row * side + column];
            const float* taps = &tile[row * tile_x + j + 3 * (column - half)];
            for (int i = 0; i < kept_y; i++) sums[i] = fmaf(taps[i * tile_x], weight, sums[i]);
        }
    }

    for (int i = 0; i < kept_y; i++) {
        const int y = top + i;
        const bool inside = x >= 3 * half && x < values - 3 * half && y >= half && y < height - half;
        if (y < height) batch.out[frame + long(y) * pitch + x] = to_byte(inside ? sums[i] : 0, batch.target);
    }
}

lab::Timing run_tile(const Batch& batch) {
    const int tiles_across = lab::ceil_div(3 * batch.shape.width, tile_x - 3 * (batch.side - 1));
    const dim3 grid(tiles_across * lab::ceil_div(batch.shape.height, kept_y), batch.frames), block(tile_x);
    const size_t shared_bytes = sizeof(float) * tile_x * (kept_y + batch.side - 1);  // at most 46 KB
    load_kernel(convolve_tiles);

    StreamsTimer timer;
    convolve_tiles<<<grid, block, shared_bytes>>>(batch, tiles_across);
    return {timer.seconds(), grid, block};
}

}  // namespace video::ladder
