// How far a scan is from the same scan in double.
#pragma once

#include "matrices.h"

namespace mmscan {

struct Deviation {
    double error = 0;      // max|Y - Y64| / max|Y64|, or infinity if either holds NaN or infinity
    size_t matrix = 0;     // the first that has this error
    double magnitude = 0;  // its max|Y64|
};

// The worst of all matrices. Uses every core, and no memory that grows with N.
Deviation largest_deviation(Size size, const float* x, const float* y);

// The same in two steps, for many results of one input. `y` should be `scale` times `expected`.
void scan_in_double(Size size, const float* x, float* y);
Deviation deviation_from(Size size, const float* expected, float scale, const float* y);

// Rounding errors of rotations add up like a random walk. Those of other inputs may all point one way.
double error_limit(Size size, bool rotations);

}  // namespace mmscan
