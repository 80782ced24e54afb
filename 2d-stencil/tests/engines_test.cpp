#include <gtest/gtest.h>

#include <climits>
#include <cmath>
#include <random>

#include "../program/engines.h"
#include "../tuned/streams.h"
#include "common/base/errors.h"
#include "common/device/device.h"

namespace stencil {
namespace {

using Maker = std::function<std::unique_ptr<Simulation>(Plate)>;

// The rule as the assignment words it, sharing nothing with the engines.
Plate expected_after(Plate plate, int steps) {
    const Extent size = plate.size();
    const auto at = [&](int x, int y) { return plate.row((y + size.y) % size.y)[(x + size.x) % size.x]; };
    for (int step = 0; step < steps; step++) {
        Plate next(size);
        for (int y = 0; y < size.y; y++) {
            for (int x = 0; x < size.x; x++) {
                next.row(y)[x] =
                    ((((at(x, y) + at(x, y - 1)) + at(x, y + 1)) + at(x - 1, y)) + at(x + 1, y)) * 0.2;
            }
        }
        plate = std::move(next);
    }
    return plate;
}

Plate run(const Maker& make, Plate start, const std::vector<int>& stretches) {
    Plate plate(start.size());
    const auto engine = make(std::move(start));
    for (int steps : stretches) {
        engine->advance(steps);
        engine->read(plate);
    }
    return plate;
}

Maker course(std::optional<Extent> grid, int block) {
    return [=](Plate plate) { return make_course(std::move(plate), grid, block); };
}

// A pass that this card cannot run gives way to the engine's own choice. The host executor has the shared
// memory of sm_80, and runs resident tiles as one launch a round.
Maker tuned(std::optional<Pass> pass) {
    return [=](const Plate& plate) {
        const bool forced = pass && (can_run(*pass, strip_layout(plate.size()), this_card()) ||
                                     (lab::device::is_host_build() && !uses_strips(*pass)));
        return make_tuned(plate, forced ? pass : std::nullopt);
    };
}

std::vector<Maker> strips() {
    return {tuned(Pass{Kernel::narrow_strips, strip_steps}), tuned(Pass{Kernel::wide_strips, strip_steps})};
}

std::vector<Maker> tiles(int halo) {
    return {tuned(Pass{Kernel::tiles, halo, halo}), tuned(Pass{Kernel::resident_tiles, 2 * halo + 1, halo})};
}

std::vector<Maker> with_rungs(std::vector<Maker> makers = {}) {
    for (const ladder::Rung& rung : ladder::rungs)
        makers.emplace_back([&rung](const Plate& plate) { return make_rung(rung, plate); });
    return makers;
}

std::vector<Maker> every_kernel() {
    return with_rungs({make_serial, course(Extent{2, 3}, 7), tuned(Pass{Kernel::cells, 1}), tiles(6)[0],
                       tiles(10)[1], strips()[0], strips()[1], tuned({})});
}

void expect_all_right(const std::vector<Maker>& makers, Extent size, int steps) {
    const Plate expected = expected_after(random_plate(size, steps), steps);
    for (size_t i = 0; i < makers.size(); i++) {
        EXPECT_TRUE(run(makers[i], random_plate(size, steps), {steps}) == expected)
            << "engine " << i << " on " << size.x << "x" << size.y << " after " << steps;
    }
}

TEST(Stencil, AWaveFadesAtTheRateOfTheClosedForm) {
    const Extent size{50, 21};
    const int steps = 30;
    const double across = 2 * M_PI * 3 / size.x, down = 2 * M_PI / size.y;
    const auto wave = [&](double height) {
        Plate plate(size);
        for (int y = 0; y < size.y; y++) {
            for (int x = 0; x < size.x; x++) plate.row(y)[x] = 72 + height * std::sin(across * x + down * y);
        }
        return plate;
    };
    const Plate expected = wave(100 * std::pow((1 + 2 * std::cos(across) + 2 * std::cos(down)) / 5, steps));
    for (const Maker& make : every_kernel()) {
        const Plate plate = run(make, wave(100), {steps});
        for (long i = 0; i < cells(size); i++) ASSERT_NEAR(plate.data()[i], expected.data()[i], 1e-11);
    }
}

TEST(Stencil, SmallOddPlateOnEveryKernel) { expect_all_right(every_kernel(), {53, 13}, 25); }

TEST(Stencil, PlatesThinnerThanAnyHalo) {
    for (Extent size : {Extent{1, 1}, {1, 150}, {450, 1}, {2, 2}, {3, 73}, {66, 3}}) {
        for (int steps : {0, 1, 26}) expect_all_right(every_kernel(), size, steps);
    }
}

TEST(Stencil, WidthsAroundAStrip) {
    for (int columns : {271, 272, 273, 399, 400, 401, 801}) expect_all_right(strips(), {columns, 29}, 48);
}

// A wide strip wraps without ghost cells from 448 x 24 on, if the width is even.
TEST(Stencil, SizesAroundTheLeastThatWrapsInPairs) {
    for (Extent size : {Extent{446, 24}, {448, 23}, {448, 24}, {450, 25}, {800, 31}, {822, 24}, {826, 90}})
        expect_all_right(strips(), size, 48);
}

TEST(Stencil, WideStripsOnTheLeastPlateThatWraps) { expect_all_right({strips().back()}, {448, 24}, 24); }

TEST(Stencil, ColumnsLeftOverGetAThinStrip) {
    const int multiprocessors = lab::device::multiprocessors();
    for (const int width : {narrow_strip, wide_strip}) {
        for (const int over : {1, thin_strip - 2 * strip_steps}) {
            const Extent size{width - 2 * strip_steps + over, 61 * multiprocessors};
            ASSERT_EQ(make_streams(size, width, multiprocessors).rest.width, thin_strip);
            expect_all_right({strips()[width == wide_strip]}, size, 24);
        }
    }
}

TEST(Stencil, HeightsThatEndAShareOnEveryRowOfATurn) {
    for (int rows = 70; rows < 70 + 4 * 7; rows += 3) expect_all_right(strips(), {9, rows}, 24);
}

TEST(Stencil, SizesAroundATile) {
    for (Extent size : {Extent{44, 52}, {45, 53}, {97, 103}, {98, 104}, {99, 105}, {141, 60}}) {
        expect_all_right(tiles(10), size, 21);
    }
}

TEST(Stencil, CourseIsRightForAnyGridAndBlock) {
    std::mt19937 random(1);
    const auto up_to = [&](int most) { return int(random() % most) + 1; };
    for (int trial = 0; trial < 40; trial++) {
        expect_all_right(
            {course(Extent{up_to(6), up_to(6)}, up_to(32)), course(Extent{1, 1}, 1), course({}, up_to(32))},
            {up_to(70), up_to(70)}, up_to(6));
    }
    expect_all_right({course(Extent{200, 200}, 3), course(Extent{lab::max_grid_x, lab::max_grid_y}, 32)},
                     {9, 14}, 2);
}

TEST(Stencil, TunedIsRightForAnySizeAndHalo) {
    std::mt19937 random(2);
    const auto up_to = [&](int most) { return int(random() % most) + 1; };
    for (int halo = 2; halo <= largest_halo; halo += 2) {
        const int most = 4 * (tile.x - 2 * halo);
        expect_all_right(tiles(halo), {up_to(most), up_to(most)}, 2 * halo + up_to(3));
        expect_all_right({strips()[halo / 2 % 2], tuned({})}, {up_to(600), up_to(150)}, 20 + up_to(40));
    }
}

TEST(Stencil, APlateWithAMarginOnItsOwnPlan) { expect_all_right({tuned({})}, {1087, 967}, 29); }

TEST(Stencil, RungsAreRightAroundATile) {
    for (Extent size : {Extent{56, 40}, {57, 41}, {104, 84}, {105, 169}})
        expect_all_right(with_rungs(), size, 13);
}

TEST(Stencil, StoppingToReadChangesNothing) {
    const Extent size{131, 70};
    const Plate expected = expected_after(random_plate(size, 3), 61);
    for (const Maker& make : every_kernel()) {
        EXPECT_TRUE(run(make, random_plate(size, 3), {0, 3, 24, 33, 1}) == expected);
    }
}

TEST(Stencil, TheSmallestAndLargestValuesKeepTheirBits) {
    for (double scale : {-0.0, 1e-310, 1e305}) {
        const auto start = [&] {
            Plate plate = random_plate({11, 7}, 4);
            for (long i = 0; i < cells(plate.size()); i++) plate.data()[i] *= scale;
            return plate;
        };
        const Plate expected = expected_after(start(), 25);
        for (const Maker& make : every_kernel()) EXPECT_TRUE(run(make, start(), {25}) == expected) << scale;
    }
}

TEST(Stencil, CourseRefusesWhatAnIntCannotCount) {
    EXPECT_NO_THROW(require_course_size({46338, 46338}));
    EXPECT_THROW(require_course_size({46339, 46339}), lab::RunError);
    EXPECT_THROW(require_course_size({1, INT_MAX}), lab::RunError);
}

constexpr Card p100{56, 60, 48 << 10, 112}, t4{40, 75, 64 << 10, 80}, a100_slice{14, 80, 163 << 10, 28},
    h100{132, 90, 227 << 10, 264, true};

TEST(Plan, TakesEveryStepWithPassesThatTheCardCanRun) {
    for (const Card& card : {p100, t4, a100_slice, h100}) {
        for (Extent size :
             {Extent{1, 1}, {1, INT_MAX}, {INT_MAX, 2}, {512, 512}, {16385, 16383}, {70001, 70000}}) {
            for (int steps : {0, 1, 23, 100, 6001, INT_MAX}) {
                long taken = 0;
                for (const auto& [pass, count] : best_plan(best_layout(size), steps, card)) {
                    EXPECT_TRUE(can_run(pass, best_layout(size), card));
                    if (pass.halo > 0) {
                        EXPECT_LT(tiles_shape(size, pass.halo).grid.x, INT_MAX);
                    }
                    taken += long(count) * pass.steps;
                }
                EXPECT_EQ(taken, steps);
            }
        }
    }
}

// Only the persistent kernel has blocks that wait for each other.
TEST(Plan, NeverWaitsForMoreBlocksThanASliceHolds) {
    int persistent = 0;
    for (int side = 50; side < 1500; side += 29) {
        for (const auto& [pass, count] : best_plan(best_layout({side, side}), 100, a100_slice)) {
            EXPECT_NE(pass.kernel, Kernel::wide_strips);
            if (pass.kernel != Kernel::resident_tiles) continue;
            EXPECT_LE(tiles_shape({side, side}, pass.halo).grid.x, 28) << side;
            persistent++;
        }
    }
    EXPECT_GT(persistent, 0);
}

TEST(Stencil, TunedPlansForASliceOfACard) {
    const lab::device::PretendSlice slice;
    EXPECT_EQ(narrow_strips_shape({16384, 16384}).grid.x, slice.multiprocessors);
    EXPECT_LT(2 * sizeof(double) * array_length(best_layout({16384, 16384})), slice.free_bytes);
    expect_all_right({tuned({})}, {190, 170}, 40);
    expect_all_right({strips().front()}, {300, 200}, 24);
}

TEST(Plan, GivesEachKernelItsWork) {
    const auto kernel = [](Extent size, int steps, const Card& card) {
        return best_plan(best_layout(size), steps, card).front().pass.kernel;
    };
    EXPECT_EQ(kernel({16384, 16384}, 960, h100), Kernel::wide_strips);
    EXPECT_EQ(kernel({4096, 4096}, 960, h100), Kernel::wide_strips);
    EXPECT_EQ(kernel({16384, 16384}, 960, a100_slice), Kernel::narrow_strips);
    EXPECT_EQ(kernel({16384, 16384}, 960, p100), Kernel::tiles);
    EXPECT_EQ(kernel({16384, 16384}, 1, h100), Kernel::cells);
    EXPECT_EQ(kernel({1, 10'000'000}, 960, h100), Kernel::cells);
    EXPECT_EQ(kernel({512, 512}, 100, h100), Kernel::resident_tiles);
}

}  // namespace
}  // namespace stencil
