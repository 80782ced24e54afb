// The tuned kernels, for matrices that are on the card.
#pragma once

#include <cuda_runtime.h>

#include <memory>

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

// A tile of 2^tile_bits matrices for each block, and 2^group_bits tiles or groups in a group (look_back.cuh).
struct TileShape {
    int tile_bits, group_bits, levels, threads;
};

TileShape best_tile_shape(int b);
std::unique_ptr<DeviceScan> make_single_pass(int b, TileShape shape);

// For B from 17 to 128.
std::unique_ptr<DeviceScan> make_two_pass(int b);

inline std::unique_ptr<DeviceScan> make_device_scan(int b) {
    return b <= largest_single_pass_b ? make_single_pass(b, best_tile_shape(b)) : make_two_pass(b);
}

}  // namespace mmscan
