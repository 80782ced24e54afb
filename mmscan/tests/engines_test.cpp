#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <random>
#include <vector>

#include "../ladder/rungs.h"
#include "../program/check.h"
#include "../program/engines.h"
#include "common/base/errors.h"
#include "common/device/device.h"

namespace mmscan {
namespace {

using Floats = std::vector<float>;
using Engine = std::function<void(Size, const float*, float*)>;

Engine course(int blocks, int side, bool strided = false) {
    return [=](Size size, const float* x, float* y) { scan_course(size, x, y, {blocks, side, strided}); };
}

Engine tuned(double limit = HUGE_VAL) {
    return [=](Size size, const float* x, float* y) { scan_tuned(size, x, y, limit); };
}

Engine on_rung(const ladder::Rung& rung) {
    return [&rung](Size size, const float* x, float* y) {
        scan_with_copies(size, x, y,
                         [&](const float* X, float* Y) { return rung.run(X, Y, size.n, size.b); });
    };
}

Floats scanned(const Engine& engine, Size size, const Floats& x) {
    Floats y(x.size(), NAN);
    engine(size, x.data(), y.data());
    return y;
}

Floats rotations(Size size, uint64_t seed) {
    Floats x(size.floats());
    fill_rotations(size, seed, x.data());
    return x;
}

// The expected scan follows each row's one element from matrix to matrix, and multiplies no matrices.
void expect_exact_on_permutations(const Engine& engine, Size size) {
    const size_t b = size.b;
    Floats x(size.floats()), expected(size.floats());
    fill_signed_permutations(size, 5, x.data());
    for (size_t row = 0; row < b; row++) {
        size_t column = row;
        float sign = 1;
        for (size_t at = 0; at < x.size(); at += b * b) {
            const float* const next = &x[at + column * b];
            for (column = 0; next[column] == 0;) column++;
            sign *= next[column];
            expected[at + row * b + column] = sign;
        }
    }
    EXPECT_TRUE(scanned(engine, size, x) == expected) << "N = " << size.n << ", B = " << size.b;
}

void expect_right(const Engine& engine, Size size) {
    expect_exact_on_permutations(engine, size);
    const Floats x = rotations(size, 3), y = scanned(engine, size, x);
    EXPECT_LT(largest_deviation(size, x.data(), y.data()).error, error_limit(size, true))
        << "N = " << size.n << ", B = " << size.b;
}

TEST(Scan, TinySizesOnEveryKernel) {
    for (int b : {9, 32, 64}) {
        for (bool strided : {false, true}) expect_exact_on_permutations(course(3, 7, strided), {5, b});
    }
    for (int b : {7, 8}) expect_exact_on_permutations(on_rung(ladder::rungs[1]), {37, b});
    for (int b : {2, 3, 8, 16}) expect_exact_on_permutations(tuned(), {b == 16 ? 600 : 37, b});
    for (int b : {17, 32, 33, 64, 65, 128}) expect_exact_on_permutations(tuned(), {b <= 33 ? 13 : 3, b});
}

TEST(Scan, SerialIsRight) {
    for (Size size : {Size{1, 1}, {1, 6}, {300, 2}, {40, 13}, {3, 150}}) expect_right(scan_serial, size);
}

TEST(Scan, CourseIsRightForAnyGAndS) {
    std::mt19937 random(1);
    const auto from_one_to = [&](int most) { return 1 + int(random() % most); };
    for (int trial = 0; trial < 40; trial++) {
        const Size size{from_one_to(60), from_one_to(20)};
        const int blocks = from_one_to(70), side = from_one_to(12);
        SCOPED_TRACE(lab::text("G = ", blocks, ", S = ", side));
        expect_right(course(blocks, side, trial % 4 == 0), size);
    }
    expect_right(course(1, 1), {1, 1});
    for (int side : {3, 16, 32}) {
        for (int b : {32, 64}) expect_right(course(3, side, side == 3), {7, b});
    }
    expect_right(course(2, 5), {4, 64});
    expect_right(course(2, 8), {5, 70});  // more than 48 KB of shared memory
}

TEST(Scan, RungsAreRightForAnySize) {
    for (const ladder::Rung& rung : ladder::rungs) {
        SCOPED_TRACE(rung.name);
        for (Size size : {Size{1, 1}, {2, 3}, {17'001, 2}, {301, 5}, {77, 14}, {40, 32}, {9, 67}})
            expect_right(on_rung(rung), size);
    }
}

TEST(Scan, TunedIsRightForEveryB) {
    for (int b = 1; b <= largest_tuned_b; b++)
        expect_exact_on_permutations(tuned(), {b <= 16 ? 301 : b <= 48 ? 21 : 9, b});
    for (int b : {1, 2, 4, 7, 8, 16, 24, 32, 47, 48, 64, 96, 127, 128}) expect_right(tuned(), {18, b});
}

TEST(Scan, TunedIsRightForEverySmallN) {
    for (int n = 1; n <= 33; n++) {
        for (int b : {2, 16, 32}) expect_exact_on_permutations(tuned(), {n, b});
    }
}

// Long enough for every level of the look-back, and for runs of unequal length in every block.
TEST(Scan, TunedIsRightOnLongInputs) {
    for (Size size :
         {Size{2'200'001, 2}, {40'001, 4}, {9'001, 8}, {9'001, 16}, {4'001, 19}, {4'001, 32}, {201, 64}})
        expect_exact_on_permutations(tuned(), size);
}

TEST(Scan, TunedGivesTheSameBitsEveryTime) {
    const Size size{5000, 16};
    const Floats x = rotations(size, 1);
    EXPECT_TRUE(scanned(tuned(), size, x) == scanned(tuned(), size, x));
}

TEST(Scan, TunedStreamsWithinALimit) {
    for (Size size : {Size{20'001, 1}, {3'001, 5}, {701, 16}, {301, 32}, {101, 35}, {41, 128}}) {
        const double limit = size.bytes() / 3;
        EXPECT_LE(tuned_device_bytes(size, limit), limit);
        expect_right(tuned(limit), size);
    }
    const Size size{5, 32};
    expect_right(tuned(Size{7, 32}.bytes()), size);  // one matrix a chunk
    EXPECT_THROW(tuned_device_bytes(size, Size{5, 32}.bytes()), lab::RunError);
}

TEST(Scan, TunedStagesLargePageableInputs) { expect_exact_on_permutations(tuned(68e6), {540'001, 4}); }

// The look-back has far more tiles here than 14 multiprocessors hold, and the host executor holds fewer
// still.
TEST(Scan, TunedPlansForASliceOfACard) {
    const lab::device::PretendSlice slice;
    for (int b : {2, 8, 32, 64, 128})
        EXPECT_LT(tuned_device_bytes({2'000'000'000, b}, HUGE_VAL), slice.free_bytes / 2) << b;
    for (Size size : {Size{7'001, 16}, {701, 32}, {201, 64}}) expect_exact_on_permutations(tuned(), size);
}

// The look-back marks what has not been posted with one of the NaNs.
TEST(Scan, TunedPassesOnAnyNaN) {
    const Size size{300, 16};
    Floats x = rotations(size, 1);
    std::memset(&x[70 * size.matrix_floats()], 0xff, size.matrix_floats() * sizeof(float));
    const Floats y = scanned(tuned(), size, x);
    EXPECT_FALSE(std::isnan(y[70 * size.matrix_floats() - 1]));
    EXPECT_TRUE(std::isnan(y.back()));
}

TEST(Inputs, TheDefaultScansToItsClosedForm) {
    const Size size{50, 3};
    Floats x(size.floats());
    fill_default(size, x.data());
    const Floats y = scanned(scan_serial, size, x);
    for (size_t e = 0; e < y.size(); e++) {
        const size_t n = e / size.matrix_floats();
        EXPECT_NEAR(y[e], n + 1, 1e-3);
    }
}

TEST(Inputs, RotationsAreOrthogonalWithDeterminantOne) {
    const Floats x = rotations({100, 3}, 9);
    for (size_t at = 0; at < x.size(); at += 9) {
        const float* const m = &x[at];
        for (int i = 0; i < 3; i++) {  // the third row is the cross product of the others
            const int j = (i + 1) % 3, k = (i + 2) % 3;
            EXPECT_NEAR(m[6 + i], m[j] * m[3 + k] - m[k] * m[3 + j], 1e-6);
            EXPECT_NEAR(std::hypot(m[3 * i], m[3 * i + 1], m[3 * i + 2]), 1, 1e-6);
        }
    }
    EXPECT_NE(x, rotations({100, 3}, 10));
}

TEST(Check, MeasuresEachMatrixAgainstItsOwnSize) {
    const Floats x{2, 0, 0, 1, 100, 0, 0, 1}, y{2, 0, 0.5, 1, 200, 0, 10, 1};
    const Deviation deviation = largest_deviation({2, 2}, x.data(), y.data());
    EXPECT_EQ(deviation.error, 0.25);
    EXPECT_EQ(deviation.matrix, 0U);
}

TEST(Check, FindsOneWrongElementAnywhere) {
    const Size size{50, 5};
    const Floats x = rotations(size, 1), right = scanned(scan_serial, size, x);
    for (size_t matrix = 0; matrix < 50; matrix++) {
        for (float fault : {1e-4F, NAN, INFINITY}) {
            Floats y = right;
            y[matrix * 25 + matrix % 25] += fault;
            const Deviation deviation = largest_deviation(size, x.data(), y.data());
            EXPECT_GT(deviation.error, error_limit(size, true));
            EXPECT_EQ(deviation.matrix, matrix);
        }
    }
}

TEST(Check, AStoredScanJudgesOnlyResultsOfItsScale) {
    const Floats x{2, 3, 5}, twice{4, 12, 60}, stale{4, 6, 60};
    Floats expected(3);
    scan_in_double({3, 1}, x.data(), expected.data());
    EXPECT_EQ(deviation_from({3, 1}, expected.data(), 2, twice.data()).error, 0);
    const Deviation deviation = deviation_from({3, 1}, expected.data(), 2, stale.data());
    EXPECT_EQ(deviation.error, 0.5);
    EXPECT_EQ(deviation.matrix, 1U);
}

TEST(Check, LimitsAreTheStatedOnes) {
    EXPECT_DOUBLE_EQ(error_limit({10'000, 32}, true), 101e-6);
    EXPECT_DOUBLE_EQ(error_limit({1 << 17, 32}, false), 0.250001);
}

}  // namespace
}  // namespace mmscan
