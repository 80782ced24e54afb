#include "matrices.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "common/base/parallel.h"
#include "common/base/random.h"
#include "common/device/launch.h"

namespace mmscan {
namespace {

// Calls fill(first, end) for ranges of matrices, on all cores.
template <class Fill>
void for_ranges(Size size, const Fill& fill) {
    const size_t count = size.n, step = lab::ceil_div(size_t(1) << 18, size.matrix_floats());
    lab::parallel_for(lab::ceil_div(count, step),
                      [&](size_t range) { fill(range * step, std::min(count, (range + 1) * step)); });
}

// Row i has sign[i] in column column[i].
struct SignedPermutation {
    explicit SignedPermutation(int b) : column(b), sign(b) {}

    // Fisher and Yates's shuffle. Returns the determinant.
    int draw(uint64_t seed, uint64_t n) {
        std::iota(column.begin(), column.end(), 0);
        int determinant = 1;
        for (size_t i = 0; i < column.size(); i++) {
            const uint64_t bits = lab::random_bits(seed, n, i);
            const size_t other = (bits >> 32) * (i + 1) >> 32;
            std::swap(column[i], column[other]);
            sign[i] = bits & 1 ? -1 : 1;
            determinant *= other == i ? sign[i] : -sign[i];
        }
        return determinant;
    }

    std::vector<int> column, sign;
};

}  // namespace

std::unique_ptr<float[]> allocate(Size size) {
    std::unique_ptr<float[]> matrices(new float[size.floats()]);
    fill_nan(size, matrices.get());
    return matrices;
}

void fill_nan(Size size, float* matrices) {
    const size_t floats = size.matrix_floats();
    for_ranges(size, [&](size_t first, size_t end) {
        std::fill(matrices + first * floats, matrices + end * floats,
                  std::numeric_limits<float>::quiet_NaN());
    });
}

void fill_default(Size size, float* x) {
    const size_t floats = size.matrix_floats();
    for_ranges(size, [&](size_t first, size_t end) {
        for (size_t n = first; n < end; n++)
            std::fill_n(x + n * floats, floats, n == 0 ? 1.0f : float((n + 1.0) / (double(size.b) * n)));
    });
}

// A signed permutation times the reflection I - 2uu'/u'u, which takes B * B steps and not B * B * B.
void fill_rotations(Size size, uint64_t seed, float* x) {
    const int b = size.b;
    for_ranges(size, [&](size_t first, size_t end) {
        SignedPermutation permutation(b);
        std::vector<double> u(b);
        for (size_t n = first; n < end; n++) {
            // A reflection's determinant is -1, so the permutation's has to be as well.
            if (permutation.draw(seed, n) > 0 && b > 1) permutation.sign[0] *= -1;
            for (int i = 0; i < b; i++)
                u[i] = lab::random_fraction(seed, n, b + i) - 0.5 + 0x1p-54;  // never 0
            const double scale = 2 / std::inner_product(u.begin(), u.end(), u.begin(), 0.0);
            for (int i = 0; i < b; i++) {
                float* const row = x + (n * b + i) * b;
                const int column = permutation.column[i];
                const double factor = -permutation.sign[i] * scale * u[column];
                for (int j = 0; j < b; j++) row[j] = float(factor * u[j]);
                row[column] = float(factor * u[column] + permutation.sign[i]);
            }
        }
    });
}

void fill_signed_permutations(Size size, uint64_t seed, float* x) {
    const int b = size.b;
    for_ranges(size, [&](size_t first, size_t end) {
        SignedPermutation permutation(b);
        for (size_t n = first; n < end; n++) {
            permutation.draw(seed, n);
            float* const matrix = x + n * size.matrix_floats();
            std::fill_n(matrix, size.matrix_floats(), 0.0f);
            for (int i = 0; i < b; i++) matrix[size_t(i) * b + permutation.column[i]] = permutation.sign[i];
        }
    });
}

}  // namespace mmscan
