// The tuned kernels, for matrices that are on the card.
#pragma once

#include <cuda_runtime.h>

#include <memory>

#include "../program/matrices.h"
#include "common/device/launch.h"

namespace mmscan {

// All pointers are to device memory, and x, y and scratch are aligned as cudaMalloc's are.
struct Chunk {
    const float* x;
    float* y;
    int n;
    const float* carry;  // the last Y of the chunk before, or null
    float* scratch;
};

// Each phase queues its work on `stream`. The same chunk on the same card always gives the same bits.
class DeviceScan {
  public:
    virtual ~DeviceScan() = default;

    // Enough for any chunk of up to n matrices.
    virtual size_t scratch_floats(int n) const = 0;

    virtual void phase_1(const Chunk& chunk, cudaStream_t stream) const = 0;
    virtual void phase_2(const Chunk& chunk, cudaStream_t stream) const = 0;
    virtual lab::Launch phase_3(const Chunk& chunk, cudaStream_t stream) const = 0;
};

constexpr int largest_single_pass_b = 16;

struct TileShape {
    int tile_bits;   // a block's tile has 2^tile_bits matrices
    int group_bits;  // a group has 2^group_bits tiles, or groups of the look-back's level below
    int levels;
    int ahead = 1;  // a block prefetches the tile that is this far after its own
};

TileShape best_tile_shape(int b);
std::unique_ptr<DeviceScan> make_single_pass(int b, TileShape shape);

enum class Units { floats, double_tensors };

// Tensor cores for B = 32 and 64 on the cards where they are quicker.
Units best_units(int b);

// For B = 32, with tensor cores. X must be finite, as the readers see to.
struct RunShape {
    int length;  // a block's run has this many matrices
    int group_bits, levels;
};

bool prefers_tensor_single_pass(int b);
RunShape best_run_shape(int n);
std::unique_ptr<DeviceScan> make_tensor_single_pass(RunShape shape);

// For B from 17 to 128.
std::unique_ptr<DeviceScan> make_reduce_then_scan(Size size, Units units);

// For chunks of a scan of this size.
inline std::unique_ptr<DeviceScan> make_device_scan(Size size) {
    if (size.b <= largest_single_pass_b) return make_single_pass(size.b, best_tile_shape(size.b));
    if (prefers_tensor_single_pass(size.b)) return make_tensor_single_pass(best_run_shape(size.n));
    return make_reduce_then_scan(size, best_units(size.b));
}

}  // namespace mmscan
