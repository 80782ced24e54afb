// A row of square matrices in host memory, and the inputs that the program makes itself.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace mmscan {

struct Size {
    int n, b;

    size_t matrix_floats() const { return size_t(b) * b; }
    size_t floats() const { return n * matrix_floats(); }
    double bytes() const { return double(n) * b * b * sizeof(float); }
};

// Full of NaN, so that an element that nobody writes fails the check, and no timed part pays for page faults.
std::unique_ptr<float[]> allocate(Size size);
void fill_nan(Size size, float* matrices);

// The course's: X[0] is all 1, and X[n] is all (n + 1) / (B * n).
void fill_default(Size size, float* x);

// Dense rotations, whose products neither overflow nor vanish. For B = 1 they are 1 and -1.
void fill_rotations(Size size, uint64_t seed, float* x);

// One 1 or -1 in each row and column. Their products are exact in float, however they are grouped.
void fill_signed_permutations(Size size, uint64_t seed, float* x);

}  // namespace mmscan
