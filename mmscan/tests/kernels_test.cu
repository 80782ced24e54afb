// The tuned kernels in the forms that the engine does not choose on this device.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "../program/check.h"
#include "../program/engines.h"
#include "../tuned/device_scan.h"
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "common/device/streams.h"

namespace mmscan {
namespace {

// In two chunks, so that the second has a carry.
double error_of(const DeviceScan& scan, Size size, int first_chunk) {
    std::vector<float> x(size.floats()), y(size.floats());
    fill_rotations(size, 2, x.data());
    DeviceBuffer<float> x_gpu(x.size()), y_gpu(y.size()), scratch(scan.scratch_floats(size.n));
    x_gpu.upload(x.data());
    const size_t at = first_chunk * size.matrix_floats();
    const float* const carry = y_gpu.get() + at - size.matrix_floats();
    for (const Chunk& chunk :
         {Chunk{x_gpu.get(), y_gpu.get(), first_chunk, nullptr, scratch.get()},
          Chunk{x_gpu.get() + at, y_gpu.get() + at, size.n - first_chunk, carry, scratch.get()}}) {
        scan.phase_1(chunk, nullptr);
        scan.phase_2(chunk, nullptr);
        scan.phase_3(chunk, nullptr);
        check_launches();
    }
    y_gpu.download(y.data());
    return largest_deviation(size, x.data(), y.data()).error / error_limit(size, true);
}

TEST(Kernels, TinyChunksOfALongScanOnFloatUnits) {
    for (int b : {17, 24, 25, 32, 64})
        EXPECT_LT(error_of(*make_reduce_then_scan({1'000'000, b}, Units::floats), {b < 64 ? 20 : 12, b},
                           b < 64 ? 12 : 4),
                  1)
            << b;
}

TEST(Kernels, RunsOnTensorCores) {
    if (!lab::device::is_host_build() && best_units(32) == Units::floats) GTEST_SKIP() << "needs an H100";
    EXPECT_LT(error_of(*make_reduce_then_scan({70, 32}, Units::double_tensors), {70, 32}, 37), 1);
    // Runs that are longer than the ring, and short ones that reach every level of the look-back.
    EXPECT_LT(error_of(*make_tensor_single_pass({17, 1, 1}), {54, 32}, 35), 1);
    EXPECT_LT(error_of(*make_tensor_single_pass({2, 1, 2}), {34, 32}, 29), 1);
    EXPECT_LT(error_of(*make_tensor_single_pass({1, 2, 1}), {15, 32}, 1), 1);
    EXPECT_LT(error_of(*make_reduce_then_scan({20, 64}, Units::double_tensors), {20, 64}, 1), 1);
}

TEST(Kernels, APartOfARunMayLeaveTheRangeOfFloats) {
    if (!lab::device::is_host_build() && best_units(32) == Units::floats) GTEST_SKIP() << "needs an H100";
    for (const float large : {0x1p100f, 0x1p-100f}) {
        const float small = 1 / large, diagonals[] = {1, 1, 1, large, small, small, large, 1, 1};
        const Size size{9, 32};
        std::vector<float> x(size.floats()), y(size.floats());
        for (int row = 0; row < size.n * size.b; row++)
            x[row * size.b + row % size.b] = diagonals[row / size.b];
        const auto scan = make_tensor_single_pass({/*length=*/3, /*group_bits=*/2, /*levels=*/1});
        DeviceBuffer<float> x_gpu(x.size()), y_gpu(y.size()), scratch(scan->scratch_floats(size.n));
        x_gpu.upload(x.data());
        const Chunk chunk{x_gpu.get(), y_gpu.get(), size.n, nullptr, scratch.get()};
        scan->phase_1(chunk, nullptr);
        scan->phase_3(chunk, nullptr);
        y_gpu.download(y.data());
        EXPECT_EQ(y.back(), 1) << large;
    }
}

TEST(Kernels, PinnedMemoryGoesThroughInChunks) {
    const Size size{2'100'001, 2};  // more than the least chunk
    const lab::PinnedBuffer<float> x(size.floats()), y(size.floats());
    fill_signed_permutations(size, 1, x.get());
    fill_nan(size, y.get());
    scan_tuned(size, x.get(), y.get(), HUGE_VAL);
    EXPECT_EQ(largest_deviation(size, x.get(), y.get()).error, 0);
}

// Tiles of four in groups of two reach every level of the look-back, and its chain, with little data.
TEST(Kernels, TinyTilesLookFarBack) {
    for (int b : {2, 3, 8, 16}) {
        TileShape shape = best_tile_shape(b);
        shape.tile_bits = 2;
        shape.group_bits = 1;
        shape.ahead = 2;
        EXPECT_LT(error_of(*make_single_pass(b, shape), {75, b}, 52), 1) << b;
    }
}

}  // namespace
}  // namespace mmscan
