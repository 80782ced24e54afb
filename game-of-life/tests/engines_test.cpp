#include <gtest/gtest.h>

#include <random>

#include "../program/engines.h"
#include "common/device/device.h"

namespace life {
namespace {

using Maker = std::function<std::unique_ptr<Simulation>(const Board&)>;

// The rule as the assignment words it, sharing nothing with the engines.
Board expected_after(Board board, int generations) {
    const Extent size = board.size();
    for (int generation = 0; generation < generations; generation++) {
        Board next(size);
        for (int x = 0; x < size.x; x++) {
            for (int y = 0; y < size.y; y++) {
                int neighbours = -int(board.is_live(x, y));
                for (int i = std::max(x - 1, 0); i < std::min(x + 2, size.x); i++) {
                    for (int j = std::max(y - 1, 0); j < std::min(y + 2, size.y); j++)
                        neighbours += board.is_live(i, j);
                }
                if (neighbours == 3 || (neighbours == 2 && board.is_live(x, y))) next.set_live(x, y);
            }
        }
        board = next;
    }
    return board;
}

Board run(const Maker& make, const Board& start, const std::vector<int>& stretches) {
    const auto engine = make(start);
    Board board(start.size());
    for (int steps : stretches) {
        engine->advance(steps);
        engine->read(board);
    }
    return board;
}

Maker course(std::optional<Extent> grid, int block) {
    return [=](const Board& board) { return make_course(board, grid, block); };
}

Maker tuned(std::optional<Plan> plan) {
    return [=](const Board& board) { return make_tuned(board, plan); };
}

std::vector<Maker> with_rungs(std::vector<Maker> makers = {}) {
    for (const ladder::Rung& rung : ladder::rungs)
        makers.emplace_back([&rung](const Board& board) { return make_rung(rung, board); });
    return makers;
}

std::vector<Maker> every_kernel() {
    return with_rungs({make_serial, course(Extent{2, 3}, 7), tuned(Plan{true, 96}), tuned(Plan{true, 128, 2}),
                       tuned(Plan{true, 256, 4}), tuned(Plan{false, 20}), tuned({})});
}

void expect_all_right(const std::vector<Maker>& makers, const Board& start, int generations) {
    const Board expected = expected_after(start, generations);
    for (size_t i = 0; i < makers.size(); i++) {
        EXPECT_TRUE(run(makers[i], start, {generations}) == expected)
            << "engine " << i << " on " << start.size().x << "x" << start.size().y << " after "
            << generations;
    }
}

Board with_glider(Extent size, int x, int y) {
    Board board(size);
    for (Extent cell : {Extent{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}}) board.set_live(x + cell.x, y + cell.y);
    return board;
}

TEST(Life, GliderMovesOneCellInFourGenerations) {
    for (const Maker& make : every_kernel()) {
        EXPECT_TRUE(run(make, with_glider({45, 150}, 15, 120), {48}) == with_glider({45, 150}, 27, 132));
    }
}

TEST(Life, EverySquareOfNineCellsFollowsTheRule) {
    // Each square stands 2 x 4 times, 5 apart: on both rows of a pair, and on every word of a group.
    Board board({5 * 32, 5 * 128});
    for (int x = 0; x < 32; x++) {
        for (int y = 0; y < 128; y++) {
            const int square = x / 2 * 32 + y / 4;
            for (int bit = 0; bit < 9; bit++) {
                if (square >> bit & 1) board.set_live(5 * x + bit / 3, 5 * y + bit % 3);
            }
        }
    }
    expect_all_right(every_kernel(), board, 1);
}

TEST(Life, SmallOddBoardOnEveryKernel) { expect_all_right(every_kernel(), random_board({53, 139}, 1), 11); }

TEST(Life, BoardsThinnerThanAnyHalo) {
    for (Extent size : {Extent{1, 1}, {1, 300}, {300, 1}, {2, 2}, {3, 129}, {130, 3}}) {
        for (int generations : {0, 1, 9})
            expect_all_right(every_kernel(), random_board(size, 5), generations);
    }
}

TEST(Life, WidthsAroundAGroupAndAWarp) {
    for (int columns : {63, 64, 65, 127, 128, 129, 256, 448, 449, 896, 30 * 128, 32 * 128 - 1}) {
        expect_all_right({tuned(Plan{true, 96}), tuned(Plan{true, 256, 4}), tuned(Plan{false, 26})},
                         random_board({61, columns}, 2), 32);
    }
}

TEST(Life, CourseIsRightForAnyGridAndBlock) {
    std::mt19937 random(1);
    const auto up_to = [&](int most) { return int(random() % most) + 1; };
    for (int trial = 0; trial < 40; trial++) {
        const Board start = random_board({up_to(70), up_to(70)}, trial);
        expect_all_right(
            {course(Extent{up_to(6), up_to(6)}, up_to(32)), course(Extent{1, 1}, 1), course({}, up_to(32))},
            start, up_to(6));
    }
    expect_all_right({course(Extent{200, 200}, 3), course(Extent{lab::max_grid_x, lab::max_grid_y}, 32)},
                     random_board({9, 14}, 1), 2);
}

TEST(Life, TunedIsRightForAnySizeAndPlan) {
    std::mt19937 random(2);
    const auto up_to = [&](int most) { return int(random() % most) + 1; };
    for (int trial = 0; trial < 25; trial++) {
        const Board start = random_board({up_to(200), up_to(400)}, trial);
        expect_all_right({tuned(Plan{true, 78 + 6 * up_to(51), 1 + trial % 2}),
                          tuned(Plan{true, 320, 4, up_to(64)}), tuned(Plan{false, 2 * up_to(50)}), tuned({})},
                         start, up_to(70));
    }
}

// Tiles that end with the board, the lowest of them moved up, with and without masks.
TEST(Life, WideTilesMeetAndEndWithTheBoard) {
    const struct {
        Extent size;
        int tile_rows, generations;
    } cases[] = {{{256, 128}, 256, 9}, {{257, 640}, 256, 64}, {{450, 1024}, 256, 31},
                 {{321, 513}, 320, 5}, {{449, 896}, 448, 57}, {{383, 512}, 384, 3}};
    for (const auto& [size, tile_rows, generations] : cases) {
        const Board start = random_board(size, 7);
        EXPECT_TRUE(run(tuned(Plan{true, tile_rows, 4, generations}), start, {generations, 2}) ==
                    run(make_serial, start, {generations + 2}))
            << size.x << "x" << size.y;
    }
}

TEST(Life, SmallBoardOnFourWideTiles) {
    expect_all_right({tuned(Plan{true, 256, 4})}, random_board({261, 640}, 1), 3);
}

// Bands of 6 rows make three blocks here, and each needs rows of the next in every pass.
TEST(Life, SmallBoardThroughManyPassesInALaunch) {
    expect_all_right({tuned(Plan{false, 6, 1, 24})}, random_board({130, 1411}, 1), 24);
}

TEST(Life, RungsAreRightAroundATile) {
    for (Extent size : {Extent{112, 960}, {113, 961}, {225, 31}, {9, 1985}})
        expect_all_right(with_rungs(), random_board(size, 6), 17);
}

// The plans should give each multiprocessor its share.
TEST(Life, TunedPlansForASliceOfACard) {
    const lab::device::PretendSlice slice;
    for (Extent size : {Extent{512, 512}, {1301, 1290}, {2811, 2900}}) {
        const Board start = random_board(size, 6);
        const auto engine = make_tuned(start);
        EXPECT_GE(engine->launch()->grid.x, slice.multiprocessors / 2) << size.x;
        EXPECT_LE(engine->launch()->grid.x, slice.multiprocessors * 2) << size.x;
        EXPECT_TRUE(run(tuned({}), start, {16}) == run(make_serial, start, {16})) << size.x;
    }
}

TEST(Life, StoppingToReadChangesNothing) {
    const Board start = random_board({70, 190}, 3), expected = expected_after(start, 45);
    for (const Maker& make : every_kernel()) EXPECT_TRUE(run(make, start, {0, 3, 8, 33, 1}) == expected);
}

TEST(Life, CoveringGridStopsAtCudasLimit) {
    const Board start = random_board({3, 70000}, 4);
    EXPECT_EQ(make_course(start, {}, 1)->launch()->grid.y, 65535);
    expect_all_right({course({}, 1)}, start, 1);
    expect_all_right({course({}, 1)}, random_board({70000, 3}, 4), 1);  // the launch swaps the axes
}

}  // namespace
}  // namespace life
