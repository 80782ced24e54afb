// Shared-memory tiling, with register tiling on top.
//
// A block converts a tile and its halo into shared memory, one channel at a time. A thread sums 8 pixels of a
// row, so a value that it has loaded serves 8 taps. Taps go four at a time: a row of weights is filled up
// with zeros, which change no sum.
#include "kernels.h"

namespace video {
namespace {

constexpr int pixels = 8;  // of one thread: 24 bytes, or three 8-byte stores
constexpr int tile_width = 64, tile_height = 32;
constexpr int threads = tile_width / pixels * tile_height;
constexpr int most_taps = 32, lanes = 32;
// An odd number of float4, so that the 8 rows that a quarter of a warp reads lie in different banks.
constexpr int tile_pitch = tile_width + most_taps + 4;

// 3968 bytes, of the 4096 that a kernel's parameters may have.
struct Weights {
    float at[Effect::largest_side][most_taps];
};

using Tile = float4[tile_height + Effect::largest_side - 1][tile_pitch / 4];

// The tile's corner is (left, top) of the tall picture. Places outside it only reach pixels of the border.
__device__ void fill_tile(Tile& tile, const uint8_t* channel, FrameShape shape, int rows, int left, int top,
                          int side) {
#pragma unroll 4
    for (int y = threadIdx.x / lanes; y < tile_height + side - 1; y += threads / lanes) {
        const uint8_t* row = channel + min(max(top + y, 0), rows - 1) * shape.pitch();
#pragma unroll
        for (int first = 0; first < tile_width + most_taps; first += lanes) {
            const int x = first + threadIdx.x % lanes;
            reinterpret_cast<float*>(tile[y])[x] = from_byte(row[3 * min(max(left + x, 0), shape.width - 1)]);
        }
    }
}

__device__ void add_row(const float4* row, const float* weights, int side, float (&sums)[pixels]) {
    float4 a = row[0], b = row[1];
#pragma unroll
    for (int tap = 0; tap < most_taps; tap += 4) {
        if (tap >= side) break;
        const float4 c = row[tap / 4 + 2];
        const float values[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z};
#pragma unroll
        for (int k = 0; k < 4; k++) {
#pragma unroll
            for (int i = 0; i < pixels; i++) sums[i] = fmaf(values[i + k], weights[tap + k], sums[i]);
        }
        a = b, b = c;
    }
}

__global__ void __launch_bounds__(threads)
    convolve_tiles(const uint8_t* __restrict__ in, uint8_t* __restrict__ out, FrameShape shape, int rows,
                   int side, Target target, Weights weights) {
    __shared__ Tile tile;
    const int half = side / 2, top = blockIdx.x * tile_height, left = blockIdx.y * tile_width;
    // A warp is 8 rows of 4 threads.
    const int own_y = threadIdx.x % 8 + threadIdx.x / 64 * 8, own_x = threadIdx.x / 8 % 8 * pixels;
    const int y = top + own_y, x = left + own_x;
    const bool row_is_inside = y % shape.height >= half && y % shape.height < shape.height - half;

    uint32_t words[3 * pixels / 4] = {};
#pragma unroll
    for (int channel = 0; channel < 3; channel++) {
        fill_tile(tile, in + channel, shape, rows, left - half, top - half, side);
        __syncthreads();  // the tile is whole
        float sums[pixels] = {};
        for (int j = 0; j < side; j++) add_row(&tile[own_y + j][own_x / 4], weights.at[j], side, sums);
#pragma unroll
        for (int i = 0; i < pixels; i++) {
            const int byte = 3 * i + channel;
            const bool inside = row_is_inside && x + i >= half && x + i < shape.width - half;
            if (inside) words[byte / 4] |= uint32_t(to_byte(sums[i], target)) << 8 * (byte % 4);
        }
        __syncthreads();  // all have read it
    }
#pragma unroll
    for (int i = 0; i < 3; i++) {
        const size_t at = size_t(3) * x + 8 * i;
        if (y >= rows || at >= shape.pitch()) break;
        *reinterpret_cast<uint2*>(out + y * shape.pitch() + at) = make_uint2(words[2 * i], words[2 * i + 1]);
    }
}

}  // namespace

void load_tiled() {
    cudaFuncAttributes attributes{};
    CUDA_CHECK(cudaFuncGetAttributes(&attributes, convolve_tiles));
}

lab::Launch launch_tiled(const Frames& frames, const Effect& effect, Target target, cudaStream_t stream) {
    Weights weights{};
    for (int j = 0; j < effect.side; j++) {
        std::copy_n(&effect.weights[j * effect.side], effect.side, weights.at[j]);
    }
    const int rows = frames.count * frames.shape.height;
    const lab::Extent grid{lab::ceil_div(rows, tile_height),
                           int(lab::ceil_div(frames.shape.pitch(), 3 * tile_width))};
    convolve_tiles<<<dim3(grid.x, grid.y), threads, 0, stream>>>(frames.in, frames.out, frames.shape, rows,
                                                                 effect.side, target, weights);
    check_launches();
    return {grid, {threads, 1}};
}

}  // namespace video
