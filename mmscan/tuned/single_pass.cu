// A single-pass scan for B up to 16, where memory is the limit: X is read once and Y is written once. A block
// keeps a tile of matrices in shared memory and scans it in place as a Brent-Kung tree (two products a
// matrix). At the top of the tree it has the tile's total, and decoupled look-back exchanges that for the
// product of all earlier tiles.
#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "common/device/prefetch.h"
#include "decoupled_look_back.cuh"

namespace mmscan {
namespace {

// Brings a tile into the L2 cache for a block that starts soon. That one then holds its shared memory for
// less time, and is less likely to keep later blocks waiting.
__device__ __forceinline__ void prefetch_tile(const float* from, int floats) {
    constexpr int line = 32;
    for (int e = threadIdx.x * line; e < floats; e += tile_threads * line) lab::prefetch(from + e);
}

// Shared memory:  | places for look_back ... prefix | the tile's first ... last |
template <int Side>
__global__ void __launch_bounds__(tile_threads, 3) scan_tiles(Chunk chunk, int b, TileShape shape) {
    extern __shared__ float4 shared[];
    __shared__ int ticket;
    const SharedTile<Side> matrices(shared);
    const int count = 1 << shape.tile_bits, first = 1 << shape.group_bits, prefix = first - 1;

    if (threadIdx.x == 0) ticket = take_ticket(chunk.scratch);
    __syncthreads();
    const int tile = ticket, present = min(count, chunk.n - tile * count);
    const long offset = long(tile) * count * b * b;
    const bool takes_carry = tile == 0 && chunk.carry != nullptr;
    matrices.start_loading(first, count, chunk.x + offset, present, b);
    if (takes_carry) matrices.start_loading(prefix, 1, chunk.carry, 1, b);
    if (tile < int(gridDim.x) - 1 - shape.ahead)
        prefetch_tile(chunk.x + offset + long(shape.ahead) * count * b * b, count * b * b);
    lab::async_wait<0>();
    __syncthreads();  // the tile is in shared memory
    if (takes_carry) matrices.multiply_pairs(1, first, 0, 1);

    for (int bits = 0; bits < shape.tile_bits; bits++)
        matrices.multiply_pairs(count >> (bits + 1), prefix + (2 << bits), 2 << bits, 1 << bits);
    look_back(matrices, prefix, prefix + count, tile, shape,
              reinterpret_cast<uint4*>(chunk.scratch + ticket_floats));
    const int skipped = tile == 0;  // the pair whose left is the prefix
    for (int bits = shape.tile_bits; bits >= 0; bits--) {
        const int gap = 1 << bits;
        matrices.multiply_pairs(((count + gap) >> (bits + 1)) - skipped, prefix + gap + 2 * gap * skipped,
                                2 * gap, gap);
    }
    matrices.store(first, present, chunk.y + offset, b);
}

int padded_side(int b) { return b <= 2 ? 2 : b <= 4 ? 4 : b <= 8 ? 8 : 16; }

// In whole rows of banks, since the shared tile moves vectors about within those.
size_t shared_bytes(int b, TileShape shape) {
    const size_t matrices = (1 << shape.tile_bits) + (1 << shape.group_bits), side = padded_side(b);
    return lab::ceil_div(matrices * side * side * sizeof(float), 128) * 128;
}

template <int Side>
class SinglePass : public DeviceScan {
  public:
    SinglePass(int b, TileShape shape) : b_(b), shape_(shape) {}

    size_t scratch_floats(int n) const override {
        return look_back_floats(tiles(n), shape_.group_bits, shape_.levels, Side);
    }

    void phase_1(const Chunk& chunk, cudaStream_t stream) const override {
        CUDA_CHECK(cudaMemsetAsync(chunk.scratch, 0xff, scratch_floats(chunk.n) * sizeof(float), stream));
    }

    void phase_2(const Chunk&, cudaStream_t) const override {}

    lab::Launch phase_3(const Chunk& chunk, cudaStream_t stream) const override {
        TileShape shape = shape_;
        while (shape.tile_bits > 0 && chunk.n <= 1 << (shape.tile_bits - 1)) shape.tile_bits--;
        const size_t bytes = shared_bytes(b_, shape);
        // With the ticket, that much needs permission, which cards before sm_70 do not give.
        if (bytes >= 48 * 1024) {
            CUDA_CHECK(
                cudaFuncSetAttribute(scan_tiles<Side>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
        }
        scan_tiles<Side><<<tiles(chunk.n), tile_threads, bytes, stream>>>(chunk, b_, shape);
        return {{tiles(chunk.n), 1}, {tile_threads, 1}};
    }

  private:
    int tiles(int n) const { return lab::ceil_div(n, 1 << shape_.tile_bits); }

    int b_;
    TileShape shape_;
};

}  // namespace

// Tiles of 64 KB. One level is quickest, but only if a group is large, or the chain above it falls behind.
// There is no room for a large group of the largest matrices.
TileShape best_tile_shape(int b) {
    const int side = padded_side(b);
    TileShape shape = side == 2   ? TileShape{/*tile_bits=*/12, /*group_bits=*/6, /*levels=*/1}
                        : side == 4 ? TileShape{/*tile_bits=*/10, /*group_bits=*/6, /*levels=*/1}
                        : side == 8 ? TileShape{/*tile_bits=*/8, /*group_bits=*/5, /*levels=*/1}
                                    : TileShape{/*tile_bits=*/6, /*group_bits=*/3, /*levels=*/2};
    shape.ahead = lab::ceil_div(3 * lab::device::multiprocessors(), 5);  // about 4 microseconds
    // While one block waits, others have to keep the memory busy.
    while (2 * shared_bytes(b, shape) > lab::device::shared_memory_per_block()) shape.tile_bits--;
    return shape;
}

std::unique_ptr<DeviceScan> make_single_pass(int b, TileShape shape) {
    switch (padded_side(b)) {
        case 2: return std::make_unique<SinglePass<2>>(b, shape);
        case 4: return std::make_unique<SinglePass<4>>(b, shape);
        case 8: return std::make_unique<SinglePass<8>>(b, shape);
        default: return std::make_unique<SinglePass<16>>(b, shape);
    }
}

}  // namespace mmscan
