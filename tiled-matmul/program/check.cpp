#include "check.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <vector>

#include "common/base/instructions.h"
#include "common/base/parallel.h"
#include "tolerance.h"

namespace matmul {
namespace {

// The sums of one patch of the product stay in the first-level cache.
constexpr size_t patch_rows = 16, patch_columns = 256;

ALSO_COMPILED_FOR("fma")
bool patch_agrees(const Problem& problem, const float* product, size_t top, size_t left) {
    const size_t n = problem.n;
    const size_t rows = std::min(patch_rows, n - top), columns = std::min(patch_columns, n - left);
    float sums[patch_rows][patch_columns] = {};
    for (size_t k = 0; k < n; k++) {
        const float* b = problem.b + k * n + left;
        for (size_t i = 0; i < rows; i++) {
            const float a = problem.a[(top + i) * n + k];
            for (size_t j = 0; j < columns; j++) sums[i][j] = std::fma(a, b[j], sums[i][j]);
        }
    }
    for (size_t i = 0; i < rows; i++) {
        const float* row = product + (top + i) * n + left;
        if (!std::equal(row, row + columns, sums[i], close_enough)) return false;
    }
    return true;
}

// Equal infinities do not differ.
double difference(float value, float exact) { return value == exact ? 0 : double(value) - exact; }

double relative(double error, double size) { return error == 0 ? 0 : std::fabs(error / size); }

double worse(double a, double b) { return std::isnan(a) || a > b ? a : b; }

// Of the finite elements.
double length(const float* row, size_t n) {
    double squares = 0;
    for (size_t j = 0; j < n; j++) squares += std::isfinite(row[j]) ? double(row[j]) * row[j] : 0;
    return std::sqrt(squares);
}

double distance(const float* row, const float* exact, size_t n) {
    double squares = 0;
    for (size_t j = 0; j < n; j++) squares += std::pow(difference(row[j], exact[j]), 2);
    return std::sqrt(squares);
}

}  // namespace

bool agrees_with_float_sums(const Problem& problem, const float* product) {
    const size_t down = lab::ceil_div(size_t(problem.n), patch_rows);
    const size_t across = lab::ceil_div(size_t(problem.n), patch_columns);
    std::atomic<bool> agrees{true};
    lab::parallel_for(down * across, [&](size_t patch) {
        const size_t top = patch % down * patch_rows, left = patch / down * patch_columns;
        if (agrees && !patch_agrees(problem, product, top, left)) agrees = false;
    });
    return agrees;
}

bool agrees_with_double_sums(const Problem& problem, const float* product, const float* exact) {
    const size_t n = problem.n;
    std::vector<double> b_lengths(n);
    for (size_t k = 0; k < n; k++) b_lengths[k] = length(problem.b + k * n, n);

    for (size_t i = 0; i < n; i++) {
        // A row is a sum of B's rows. Where they cancel, their own rounding outweighs the result's.
        double terms = 0;
        for (size_t k = 0; k < n; k++) terms += std::fabs(problem.a[i * n + k]) * b_lengths[k];
        const double underflow = std::sqrt(n) * std::numeric_limits<float>::denorm_min();
        const double allowed = 1e-6 * length(exact + i * n, n) + 0x1p-22 * terms + underflow;
        if (!(distance(product + i * n, exact + i * n, n) <= allowed)) return false;
    }
    return true;
}

Errors errors_against(const float* exact, const float* product, int n) {
    Errors errors{0, 0};
    for (int i = 0; i < n; i++, exact += n, product += n) {
        for (int j = 0; j < n; j++) {
            errors.worst_element =
                worse(errors.worst_element, relative(difference(product[j], exact[j]), exact[j]));
        }
        errors.worst_row = worse(errors.worst_row, relative(distance(product, exact, n), length(exact, n)));
    }
    return errors;
}

}  // namespace matmul
