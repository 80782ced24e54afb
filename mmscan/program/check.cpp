#include "check.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/base/instructions.h"
#include "common/base/parallel.h"

namespace mmscan {
namespace {

// Zeros are skipped, which makes a product of permutations B times as quick.
ALSO_COMPILED_FOR("avx2")
void multiply(const double* left, const double* right, double* __restrict__ product, size_t b) {
    std::fill_n(product, b * b, 0.0);
    for (size_t i = 0; i < b; i++) {
        double* const row = product + i * b;
        size_t k = 0;
        for (; k + 4 <= b; k += 4) {
            const double *a = left + i * b + k, *x = right + k * b;
            if (a[0] == 0 && a[1] == 0 && a[2] == 0 && a[3] == 0) continue;
            for (size_t j = 0; j < b; j++)
                row[j] += a[0] * x[j] + a[1] * x[b + j] + a[2] * x[2 * b + j] + a[3] * x[3 * b + j];
        }
        for (; k < b; k++) {
            for (size_t j = 0; j < b; j++) row[j] += left[i * b + k] * right[k * b + j];
        }
    }
}

// A running product, which starts as the identity.
class Product {
  public:
    explicit Product(size_t b) : b_(b), value_(b * b), factor_(b * b), next_(b * b) {
        for (size_t i = 0; i < b; i++) value_[i * b + i] = 1;
    }

    template <class T>
    void multiply_by(const T* matrix) {
        std::copy_n(matrix, factor_.size(), factor_.begin());
        multiply(value_.data(), factor_.data(), next_.data(), b_);
        value_.swap(next_);
    }

    const std::vector<double>& value() const { return value_; }

  private:
    size_t b_;
    std::vector<double> value_, factor_, next_;
};

template <class T>
Deviation compare(const T* expected, double scale, const float* found, size_t floats, size_t matrix) {
    double difference = 0, magnitude = 0;
    bool finite = true;
    for (size_t e = 0; e < floats; e++) {
        const double gap = std::abs(found[e] - scale * expected[e]);
        finite &= gap < HUGE_VAL;
        difference = std::max(difference, gap);
        magnitude = std::max(magnitude, std::abs(scale * expected[e]));
    }
    return {!finite ? HUGE_VAL : difference == 0 ? 0 : difference / magnitude, matrix, magnitude};
}

size_t count_runs(Size size) { return std::min(lab::usable_cores(), size.n / 8 + 1); }

void keep_worse(Deviation& worst, const Deviation& other) {
    if (other.error > worst.error) worst = other;
}

Deviation worst_of(std::vector<Deviation> runs) {
    for (const Deviation& run : runs) keep_worse(runs[0], run);
    return runs[0];
}

// The assignment's three phases again, with a core for each run. Calls visit(run, n, Y64[n]).
template <class Visit>
void for_each_product(Size size, const float* x, const Visit& visit) {
    const size_t floats = size.matrix_floats(), runs = count_runs(size);
    const auto first = [&](size_t run) { return run * size.n / runs; };

    std::vector<Product> starts(runs, Product(size.b));
    lab::parallel_for(runs - 1, [&](size_t run) {
        Product total(size.b);
        for (size_t n = first(run), end = first(run + 1); n < end; n++) total.multiply_by(x + n * floats);
        starts[run + 1] = total;
    });
    for (size_t run = 2; run < runs; run++) {
        Product start = starts[run - 1];
        start.multiply_by(starts[run].value().data());
        starts[run] = start;
    }

    lab::parallel_for(runs, [&](size_t run) {
        Product product = starts[run];
        for (size_t n = first(run), end = first(run + 1); n < end; n++) {
            product.multiply_by(x + n * floats);
            visit(run, n, product.value().data());
        }
    });
}

}  // namespace

Deviation largest_deviation(Size size, const float* x, const float* y) {
    const size_t floats = size.matrix_floats();
    std::vector<Deviation> worst(count_runs(size));
    for_each_product(size, x, [&](size_t run, size_t n, const double* product) {
        keep_worse(worst[run], compare(product, 1, y + n * floats, floats, n));
    });
    return worst_of(worst);
}

void scan_in_double(Size size, const float* x, float* y) {
    const size_t floats = size.matrix_floats();
    for_each_product(size, x, [&](size_t, size_t n, const double* product) {
        std::copy_n(product, floats, y + n * floats);
    });
}

Deviation deviation_from(Size size, const float* expected, float scale, const float* y) {
    const size_t floats = size.matrix_floats(), runs = count_runs(size);
    std::vector<Deviation> worst(runs);
    lab::parallel_for(runs, [&](size_t run) {
        for (size_t n = run * size.n / runs; n < (run + 1) * size.n / runs; n++)
            keep_worse(worst[run], compare(expected + n * floats, scale, y + n * floats, floats, n));
    });
    return worst_of(worst);
}

double error_limit(Size size, bool rotations) {
    return (rotations ? 1e-6 * std::sqrt(size.n) : double(size.n) * size.b * 0x1p-24) + 1e-6;
}

}  // namespace mmscan
