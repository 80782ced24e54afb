#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "../program/check.h"
#include "../tiled-matmul.h"
#include "../tuned/stream_k.cuh"
#include "../tuned/tensor/half_float.cuh"
#include "../tuned/tensor/kernels.h"
#include "../tuned/tuned.h"
#include "common/device/device.h"
#include "inputs.h"

namespace matmul {
namespace {

using Floats = std::vector<float>;
using tuned::TileSize;

// The definition, element by element, sharing nothing with the engines.
template <class Sum>
Floats by_definition(const Pair& pair) {
    const int n = pair.n;
    Floats product(pair.a.size());
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            Sum sum = 0;
            for (int k = 0; k < n; k++) sum = std::fma(Sum(pair.a[i * n + k]), Sum(pair.b[k * n + j]), sum);
            product[i * n + j] = float(sum);
        }
    }
    return product;
}

bool same_bits(const Floats& a, const Floats& b) {
    return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(float)) == 0;
}

Floats by_course(const Pair& pair, int tile, std::optional<lab::Extent> grid = std::nullopt) {
    Floats product(pair.a.size());
    multiply_course(pair.problem(), tile, product.data(), grid);
    return product;
}

void expect_rungs_give(const Pair& pair, const Floats& expected) {
    for (const ladder::Rung& rung : ladder::rungs) {
        Floats product(pair.a.size());
        multiply_rung(rung, pair.problem(), product.data());
        EXPECT_TRUE(same_bits(product, expected)) << rung.name << ", N " << pair.n;
    }
}

template <class Multiply>
Floats on_operands(const Pair& pair, Multiply multiply) {
    DeviceOperands operands(pair.n);
    operands.upload(pair.problem());
    CUDA_CHECK(cudaMemset(operands.get().c, 0xff, sizeof(float) * padded(pair.n) * padded(pair.n)));
    multiply(operands.get());
    Floats product(pair.a.size());
    operands.download(product.data());
    return product;
}

Floats by_tuned(const Pair& pair, const tuned::Product& tuned) {
    return on_operands(pair, [&](const Operands& operands) { tuned.multiply(operands); });
}

Floats by_tuned(const Pair& pair, tuned::Plan plan) { return by_tuned(pair, tuned::Product(plan)); }

std::vector<TileSize> tile_sizes() {
    std::vector<TileSize> sizes{TileSize::small, TileSize::medium};
    if (tuned::fits(TileSize::large)) sizes.push_back(TileSize::large);
    return sizes;
}

// From each tensor kernel that runs here. Without tensor cores, mma's portable body stands in.
std::vector<Floats> by_tensor_kernels(const Pair& pair) {
    std::vector<Floats> products;
    for (const auto multiply : {tensor::multiply_with_mma, tensor::multiply_with_wgmma}) {
        if (multiply == tensor::multiply_with_wgmma && !tensor::has_wgmma()) continue;
        tensor::Workspace workspace(pair.n);
        products.push_back(on_operands(pair, [&](const Operands& operands) {
            workspace.split(operands);
            multiply(workspace.a(), workspace.b(), operands);
        }));
    }
    return products;
}

Floats transposed(const Floats& matrix, int n) {
    Floats turned(matrix.size());
    for (size_t i = 0; i < matrix.size(); i++) turned[i % n * n + i / n] = matrix[i];
    return turned;
}

bool has_room_for_tensor_kernels() { return lab::device::is_host_build() || tensor::has_mma(); }

TEST(Floats, SmallOddSizeOnEveryKernel) {
    const Pair pair = random_pair(37, -1);
    const Floats expected = by_definition<float>(pair);
    for (const int tile : {2, 4, 8, 16, 32})
        EXPECT_TRUE(same_bits(by_course(pair, tile, {{2, 1}}), expected)) << tile;
    expect_rungs_give(pair, expected);
    for (const TileSize size : tile_sizes()) {
        EXPECT_TRUE(same_bits(by_tuned(pair, {size, 1}), expected)) << int(size);
    }
}

TEST(Floats, CourseIsRightForRandomSizesTilesAndGrids) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 40; trial++) {
        const Pair pair = random_pair(1 + random() % 70, -1, trial);
        const int tile = 2 << trial % 5;
        const lab::Extent grid{1 + int(random() % 7), 1 + int(random() % 7)};
        EXPECT_TRUE(same_bits(by_course(pair, tile, grid), by_definition<float>(pair)))
            << "N " << pair.n << ", tile " << tile << ", grid " << grid.x << " by " << grid.y;
    }
}

TEST(Floats, RungsAreRightAroundATile) {
    for (const int n : {1, 15, 64, 65, 128, 129, 150}) {
        const Pair pair = random_pair(n, -1);
        expect_rungs_give(pair, by_definition<float>(pair));
    }
}

TEST(Floats, TunedIsRightAroundEveryEdgeWithAnyStreamKSplit) {
    for (const int n : {1, 2, 16, 17, 33, 63, 64, 65, 129, 256, 257}) {
        const Pair pair = random_pair(n, -1, n);
        const Floats expected = by_definition<float>(pair);
        for (const TileSize size : tile_sizes()) {
            for (const int split : {0, 3, 100}) {
                EXPECT_TRUE(same_bits(by_tuned(pair, {size, split}), expected))
                    << "N " << n << ", size " << int(size) << ", split " << split;
            }
        }
    }
}

TEST(Floats, StreamKCanRunAgain) {
    const tuned::Product tuned({TileSize::small, 4});
    for (const int seed : {1, 2}) {
        const Pair pair = random_pair(70, -1, seed);
        EXPECT_TRUE(same_bits(by_tuned(pair, tuned), by_definition<float>(pair)));
    }
}

// As on a card that holds one block at a time, and starts with the last.
__global__ void take_all_work(tuned::StreamK schedule, int k_tiles, tuned::Work* in_order) {
    if (blockIdx.x != gridDim.x - 1) return;
    for (unsigned turn = 0; turn < gridDim.x; turn++) {
        const tuned::Work work = tuned::take_work(schedule, k_tiles);
        if (threadIdx.x == 0) in_order[turn] = work;
        __syncthreads();  // all have read this ticket
    }
}

TEST(Floats, NoTailStartsBeforeItsHead) {
    const int tiles = 30, split = 14, k_tiles = 9;
    DeviceBuffer<unsigned> tickets(1);
    DeviceBuffer<tuned::Work> taken(tiles + split);
    tickets.clear();
    take_all_work<<<tiles + split, 32>>>({tiles, split, tickets.get(), nullptr}, k_tiles, taken.get());
    std::vector<tuned::Work> in_order(tiles + split);
    taken.download(in_order.data());
    std::vector<int> done(tiles);
    for (const tuned::Work& work : in_order) {
        EXPECT_EQ(work.first_k_tile, done.at(work.tile));
        done.at(work.tile) += work.k_tiles;
    }
    EXPECT_EQ(done, std::vector<int>(tiles, k_tiles));
}

TEST(Floats, TunedPlansForASliceOfACard) {
    const lab::device::PretendSlice slice;
    for (const int n : {1024, 4097, 8192}) {
        const int heads = tuned::plan_for(n).split_tiles;
        EXPECT_TRUE(heads == 14 || heads == 3 * 14) << n;  // one wave of large or of medium tiles
        EXPECT_LT(tensor_device_bytes(n), slice.free_bytes);
    }
    const Pair pair = random_pair(321, -1);
    ASSERT_GT(tuned::plan_for(pair.n).split_tiles, 0);
    EXPECT_TRUE(same_bits(by_tuned(pair, tuned::plan_for(pair.n)), by_definition<float>(pair)));
}

TEST(Floats, TheBuiltInProductHasTheCoursesCorners) {
    struct Corners {
        int n;
        float first, last;
    };
    const Corners published[] = {{8, 3763968, 2596625},
                                 {128, 48558344, 28961964},
                                 {512, 184554544.f, 124107088.f},
                                 {1024, 367261952.f, 247654640.f},
                                 {4096, 1473451136.f, 989864960.f}};
    for (const auto [n, first, last] : published) {
        if (n > 512 && lab::device::is_host_build()) break;
        const Pair pair = built_in_pair(n);
        Floats product(pair.a.size());
        multiply_tuned(pair.problem(), product.data());
        EXPECT_EQ(product.front(), first);
        EXPECT_EQ(product.back(), last);
        EXPECT_TRUE(same_bits(product, by_course(pair, 16))) << n;
    }
}

TEST(Floats, PaddingKeepsTheSignOfAZeroAndHidesNoInfinity) {
    Pair pair{5, Floats(25, -1e-30f), Floats(25, 1e-30f)};  // every product underflows to -0
    pair.a[7] = INFINITY;
    Floats expected(25, -0.0f);
    std::fill_n(&expected[5], 5, INFINITY);
    EXPECT_TRUE(same_bits(by_course(pair, 4), expected));
    expect_rungs_give(pair, expected);
    EXPECT_TRUE(same_bits(by_tuned(pair, tuned::plan_for(5)), expected));
}

TEST(Serial, BothLoopOrdersSumInDouble) {
    const Pair pair = random_pair(45, -1);
    for (const LoopOrder order : {LoopOrder::reordered, LoopOrder::handout}) {
        Floats product(pair.a.size());
        multiply_serial(pair.problem(), order, product.data());
        EXPECT_TRUE(same_bits(product, by_definition<double>(pair)));
    }
}

TEST(Verify, BothFormsFindOneWrongElementAndAcceptASumOfZero) {
    Pair pair = random_pair(261, 0);
    std::fill_n(pair.a.begin(), pair.n, 0);
    const Floats right = by_definition<float>(pair);
    const auto expect_verdict = [&](size_t index, float value, bool passes) {
        Floats product = right;
        product[index] = value;
        EXPECT_EQ(agrees_with_float_sums(pair.problem(), product.data()), passes) << value;
        testing::internal::CaptureStdout();
        EXPECT_EQ(verify(pair.a.data(), pair.b.data(), product.data(), pair.n), passes) << value;
        EXPECT_EQ(testing::internal::GetCapturedStdout(), passes ? "TEST PASSED\n\n" : "TEST FAILED\n\n");
    };
    expect_verdict(right.size() - 1, right.back() * (1 + 5e-7), true);
    expect_verdict(right.size() - 1, right.back() * (1 + 2e-6), false);
    expect_verdict(300, NAN, false);
    expect_verdict(300, INFINITY, false);
    expect_verdict(0, 1e-30f, false);
    EXPECT_FALSE(close_enough(1, INFINITY));
}

TEST(Verify, TheTestInDoubleRejectsHalfPrecisionAndNaN) {
    const Pair pair = scaled_pair(100, {15, 0}, {0, 0});
    const Floats exact = by_definition<double>(pair);
    EXPECT_TRUE(agrees_with_double_sums(pair.problem(), by_definition<float>(pair).data(), exact.data()));
    for (const float factor : {1.0005f, NAN}) {
        Floats product = exact;
        product[0] *= factor;  // in the smallest row
        EXPECT_FALSE(agrees_with_double_sums(pair.problem(), product.data(), exact.data())) << factor;
    }
}

TEST(Verify, ErrorsAreRelativeToTheElementAndToTheRow) {
    const Floats exact{3, 4, 0, 100};
    const Errors errors = errors_against(exact.data(), Floats{3, 5, 0, 101}.data(), 2);
    EXPECT_DOUBLE_EQ(errors.worst_element, 0.25);
    EXPECT_DOUBLE_EQ(errors.worst_row, 0.2);
    EXPECT_TRUE(std::isnan(errors_against(exact.data(), Floats{NAN, 4, 0, 101}.data(), 2).worst_row));
}

__global__ void round_to_half(float* value, uint16_t* bits) {
    *bits = tensor::to_half(*value);
    *value = tensor::from_half(*bits);
}

TEST(Tensor, HalvesRoundToNearestEven) {
    struct Rounding {
        float value, rounded;
        uint16_t bits;
    };
    DeviceBuffer<float> value(1);
    DeviceBuffer<uint16_t> bits(1);
    const Rounding roundings[] = {{0, 0, 0},
                                  {-2, -2, 0xc000},
                                  {2049, 2048, 0x6800},
                                  {2051, 2052, 0x6802},
                                  {32767, 32768, 0x7800},
                                  {0x1.8p-24f, 0x1p-23f, 2},
                                  {0x1p-25f, 0, 0}};
    for (const Rounding expected : roundings) {
        Rounding found = expected;
        value.upload(&expected.value);
        round_to_half<<<1, 1>>>(value.get(), bits.get());
        value.download(&found.rounded);
        bits.download(&found.bits);
        EXPECT_EQ(found.rounded, expected.rounded);
        EXPECT_EQ(found.bits, expected.bits);
    }
}

void expect_accurate(const Pair& pair) {
    const Floats exact = by_definition<double>(pair);
    for (const Floats& product : by_tensor_kernels(pair)) {
        EXPECT_LT(errors_against(exact.data(), product.data(), pair.n).worst_row, 4e-7);
    }
}

TEST(Tensor, SmallOddSizeOnEveryKernel) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    expect_accurate(random_pair(165, -1));  // six k-tiles: the rings wrap
}

TEST(Tensor, EveryKindOfInputIsAccurate) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    for (const Kind& kind : kinds) {
        SCOPED_TRACE(kind.name);
        expect_accurate(kind.make(lab::device::is_host_build() ? 101 : 300));
    }
}

// With few multiprocessors, these sizes reach each width of wgmma's tiles.
TEST(Tensor, EveryTileIsAccurateOnASliceOfACard) {
    if (!tensor::has_mma()) GTEST_SKIP() << "needs tensor cores";
    const lab::device::PretendSlice slice;
    for (const int n : {250, 383, 520}) expect_accurate(random_pair(n, -1));
}

// On 14 multiprocessors, mma cuts four tiles into halves, and two of sixteen into quarters.
TEST(Tensor, WholeTilesAndSlicesAreAccurate) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    const lab::device::PretendSlice slice;
    for (const int n : {250, 490}) expect_accurate(random_pair(n, -1));
}

// Above 4096 the split has larger blocks. A sum in double would take minutes there, so floats stand in.
TEST(Tensor, LongLinesGiveTheCoursesProduct) {
    if (!tensor::has_mma()) GTEST_SKIP() << "needs tensor cores";
    const Pair pair = random_pair(4101, -1);
    const Floats expected = by_course(pair, 32);
    for (const Floats& product : by_tensor_kernels(pair))
        EXPECT_LT(errors_against(expected.data(), product.data(), pair.n).worst_row, 3e-6);
}

TEST(Tensor, SmallColumnsAreAsAccurateAsLargeOnes) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    const int n = 90;
    const Pair pair = scaled_pair(n, {0, 0}, {0, 15});
    const Floats exact = transposed(by_definition<double>(pair), n);
    for (const Floats& product : by_tensor_kernels(pair)) {
        EXPECT_LT(errors_against(exact.data(), transposed(product, n).data(), n).worst_row, 4e-7);
    }
}

TEST(Tensor, EmptyLinesAndBothEndsOfTheRangeAreRight) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    Pair pair = random_pair(70, -1);
    for (float& value : pair.a) value *= 3e38f;
    for (float& value : pair.b) value *= 1e-41f;  // subnormal
    for (int i = 0; i < 70; i++) pair.a[3 * 70 + i] = pair.b[5 * 70 + i] = pair.b[i * 70 + 9] = 0;
    expect_accurate(pair);
    std::fill(pair.b.begin(), pair.b.end(), 0);
    expect_accurate(pair);
}

TEST(Tensor, WhatFloatsDoBetterGoesToTheTunedEngine) {
    if (!has_room_for_tensor_kernels()) GTEST_SKIP() << "needs sm_80";
    const auto expect_tuned = [](const Pair& pair, const std::string& reason) {
        Floats product(pair.a.size()), expected(pair.a.size());
        const std::string why = multiply_tensor(pair.problem(), product.data()).why_tuned;
        EXPECT_NE(why.find(reason), std::string::npos) << why;
        multiply_tuned(pair.problem(), expected.data());
        EXPECT_TRUE(same_bits(product, expected)) << reason;
    };
    expect_tuned(random_pair(40, -1), "fewer than");
    for (const auto matrix : {&Pair::a, &Pair::b}) {
        Pair pair = random_pair(256, -1);
        (pair.*matrix).back() = matrix == &Pair::a ? NAN : -INFINITY;
        expect_tuned(pair, "infinity");
        for (size_t i = 0; i < pair.a.size(); i++) (pair.*matrix)[i] = float(i % 257 == 0);
        expect_tuned(pair, "zeros");
    }
}

}  // namespace
}  // namespace matmul
