#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "../program/effect.h"
#include "../program/engines.h"
#include "common/device/device.h"

namespace video {
namespace {

using Bytes = std::vector<uint8_t>;  // frames without padding
using Maker = std::function<std::unique_ptr<FrameFilter>(FrameShape, const Effect&)>;

// The rules as the assignment words them, sharing nothing with the engines.
uint8_t expected_byte(const uint8_t* frame, FrameShape shape, const Effect& effect, int x, int y,
                      Target target) {
    const int half = effect.side / 2;
    if (x / 3 < half || x / 3 + half >= shape.width || y < half || y + half >= shape.height) return 0;
    float sum = 0;
    for (int tap = 0; tap < effect.side * effect.side; tap++) {
        const int byte =
            frame[(y + tap / effect.side - half) * 3 * shape.width + x + 3 * (tap % effect.side - half)];
        sum = std::fma(float(byte) * (1 / 255.0f), effect.weights[tap], sum);
    }
    const float scaled = sum * 255.0f;
    if (target == Target::video)
        return std::isnan(scaled) ? 0 : uint8_t(std::nearbyint(std::clamp(scaled, 0.f, 255.f)));
    return std::isfinite(scaled) ? uint8_t(int(std::fmod(std::trunc(scaled), 256.0f)) + 256) : 0;
}

Bytes expected(const Bytes& frames, FrameShape shape, const Effect& effect, Target target) {
    Bytes result(frames.size());
    for (size_t i = 0; i < frames.size(); i++) {
        const size_t within = i % shape.values();
        result[i] = expected_byte(&frames[i - within], shape, effect, int(within % shape.row_values()),
                                  int(within / shape.row_values()), target);
    }
    return result;
}

Bytes without_padding(const uint8_t* rows, size_t count, FrameShape shape) {
    Bytes bytes;
    for (size_t y = 0; y < count; y++) {
        bytes.insert(bytes.end(), rows + y * shape.pitch(), rows + y * shape.pitch() + shape.row_values());
    }
    return bytes;
}

Maker course(std::optional<lab::Extent> grid, int block) {
    return [=](FrameShape shape, const Effect& effect) { return make_course(shape, effect, grid, block); };
}

std::vector<Maker> with_rungs(std::vector<Maker> makers = {}) {
    for (const ladder::Rung& rung : ladder::rungs)
        makers.emplace_back(
            [&rung](FrameShape shape, const Effect& effect) { return make_rung(rung, shape, effect); });
    return makers;
}

const Maker tuned = make_tuned, serial = make_serial;

class Engines : public testing::Test {
  protected:
    int between(int least, int most) { return least + int(random_() % unsigned(most - least + 1)); }

    // The weights add up to about 1, so that most results are neither black nor white.
    Effect random_effect(int side) {
        Effect effect{side, {}};
        for (int i = 0; i < side * side; i++)
            effect.weights.push_back(float(between(-2000, 4000)) / float(1000 * side * side));
        return effect;
    }

    Effect whole_effect(int largest) {
        Effect effect{3, {}};
        for (int i = 0; i < 9; i++) effect.weights.push_back(float(between(-largest, largest)));
        return effect;
    }

    void check(const std::vector<Maker>& makers, FrameShape shape, const Effect& effect, int frames) {
        Bytes input(frames * shape.values());
        for (uint8_t& byte : input) byte = uint8_t(random_());
        const Bytes video = expected(input, shape, effect, Target::video);
        const Bytes csv =
            expected({input.begin(), input.begin() + long(shape.values())}, shape, effect, Target::csv);

        for (size_t i = 0; i < makers.size(); i++) {
            SCOPED_TRACE(testing::Message()
                         << "engine " << i << ", " << frames << " frames of " << shape.width << "x"
                         << shape.height << ", side " << effect.side);
            const auto engine = makers[i](shape, effect);
            const int slot = between(0, FrameFilter::slots - 1), rows = frames * shape.height;
            uint8_t* const pixels = engine->pixels(slot);
            std::fill_n(pixels, frames * shape.bytes(), 0xc3);
            for (int y = 0; y < rows; y++) {
                std::copy_n(&input[y * shape.row_values()], shape.row_values(), pixels + y * shape.pitch());
            }
            ASSERT_TRUE(without_padding(engine->csv_bytes(pixels).data(), shape.height, shape) == csv);
            engine->start(slot, frames);
            engine->finish(slot);
            ASSERT_TRUE(without_padding(pixels, rows, shape) == video);
        }
    }

  private:
    std::mt19937 random_{2024};
};

TEST_F(Engines, TinyFramesReachEveryKernel) {
    check({tuned}, {13, 11}, load_effect("sharpen"), 2);
    for (const int side : {3, 5, 7, 9})
        check(with_rungs({course({{2, 1}}, 4), tuned}), {13, 11}, random_effect(side), 2);
}

TEST_F(Engines, NamedEffects) {
    for (const char* name : {"identity", "edge", "sharpen", "blur"}) {
        check(with_rungs({serial, course(std::nullopt, 8), tuned}), {131, 47}, load_effect(name), 3);
    }
}

TEST_F(Engines, CourseKernelSuitsAnyGridAndBlock) {
    std::vector<Maker> makers;
    for (const int block : {1, 7, 16, 32}) {
        for (const lab::Extent grid : {lab::Extent{1, 1}, {3, 5}, {40, 1}, {2, 45}})
            makers.push_back(course(grid, block));
    }
    check(makers, {37, 41}, random_effect(5), 2);
}

TEST_F(Engines, EverySide) {
    for (int side = 3; side <= Effect::largest_side; side += 2) {
        check(with_rungs({serial, course({{3, 2}}, 8), tuned}),
              {side + between(0, 70), side + between(0, 12)}, random_effect(side), 2);
    }
}

// Rows end at every place of a 32-byte run, and some frames are smaller than the kernel.
TEST_F(Engines, EveryWidth) {
    for (int width = 1; width <= 66; width++) {
        check({tuned}, {width, between(1, 20)}, whole_effect(2), between(1, 8));
        for (const int side : {3, 5, 7})
            check({tuned}, {width, between(1, 20)}, random_effect(side), between(1, 8));
    }
}

TEST_F(Engines, RungsAroundATileAndBelowTheKernel) {
    for (const FrameShape shape : {FrameShape{1, 1}, {4, 2}, {81, 16}, {84, 17}, {250, 5}}) {
        for (const int side : {3, 5, 7}) check(with_rungs(), shape, random_effect(side), 2);
    }
}

// Enough rows for strips longer than the shortest, which start in one frame and end in another.
TEST_F(Engines, TallBatch) {
    for (const Effect& effect : {random_effect(3), whole_effect(1)}) check({tuned}, {1366, 131}, effect, 8);
}

TEST_F(Engines, TunedPlansForASliceOfACard) {
    const lab::device::PretendSlice slice;
    for (const Effect& effect : {whole_effect(1), random_effect(9)}) check({tuned}, {211, 97}, effect, 3);
}

// Up to 127 they are summed as integers, and beyond it as floats.
TEST_F(Engines, WholeWeights) {
    for (const int largest : {1, 3, 20, 127, 300}) check({tuned}, {150, 60}, whole_effect(largest), 2);
    for (const float most : {127.0f, 128.0f}) {
        check({tuned}, {150, 60}, {3, {most, -most, most, -most, 1, most, -most, most, -most}}, 2);
    }
}

TEST_F(Engines, ResultsThatTieOrOverflow) {
    const Effect halves{3, {0, 0, 0, 0.5f, 0, 0, 0, 0, 1}};
    const Effect large{3, {3e6f, 0, 0, 0, -1e7f, 0, 0, 0, 7e6f}};
    const Effect beyond_float{3, {3e38f, 3e38f, 0, 0, -3e38f, 0, 0, -3e38f, 0}};
    for (const Effect& effect : {halves, large, beyond_float})
        check(with_rungs({serial, course(std::nullopt, 8), tuned}), {50, 30}, effect, 1);
}

TEST(Bytes, TheCsvWrapsWhereTheVideoClamps) {
    EXPECT_EQ(to_byte(-1.2f / 255, Target::csv), 255);
    EXPECT_EQ(to_byte(-1.2f / 255, Target::video), 0);
    EXPECT_EQ(to_byte(300.7f / 255, Target::csv), 44);
    EXPECT_EQ(to_byte(300.7f / 255, Target::video), 255);
}

}  // namespace
}  // namespace video
