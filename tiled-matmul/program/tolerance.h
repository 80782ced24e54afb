#pragma once

#include <cmath>

// The handout's tolerance. It does not divide, since a sum may be 0, and NaN fails both comparisons.
inline bool close_enough(float actual, float sum) {
    return actual == sum || (std::isfinite(sum) && std::fabs(actual - sum) <= 1e-6 * std::fabs(sum));
}
