// Judging a product.
#pragma once

#include "engines.h"

namespace matmul {

// The verdict of the handout's `verify`, reached on all cores.
bool agrees_with_float_sums(const Problem& problem, const float* product);

// The test for a product that was summed in another order: each row is as near to `exact`, the product in
// double, as float arithmetic lets one expect.
bool agrees_with_double_sums(const Problem& problem, const float* product, const float* exact);

// Relative errors. NaN in `product` makes both NaN.
struct Errors {
    double worst_element;
    double worst_row;  // the length of a row's errors over the length of the row
};

Errors errors_against(const float* exact, const float* product, int n);

}  // namespace matmul
