#include "peer.h"

#include <algorithm>
#include <cmath>

#include "common/base/errors.h"
#include "common/base/parallel.h"

namespace matmul {
namespace {

void check(cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw lab::RunError(lab::text("cuBLAS failed with status ", int(status)));
}

}  // namespace

Cublas::Cublas() { check(cublasCreate(&handle_)); }

// cuBLAS stores columns, so it sees our matrices transposed: it is asked for B^T * A^T, which is C^T.
void Cublas::multiply(const Operands& operands) const {
    const auto [a, b, c, n, pitch] = operands;
    const float one = 1, zero = 0;
    check(cublasSgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, pitch, a, pitch, &zero, c, pitch));
}

std::vector<double> Cublas::product_in_double(const Problem& problem) const {
    const int n = problem.n;
    const size_t count = size_t(n) * n;
    DeviceBuffer<double> a(count), b(count), c(count);
    std::vector<double> values(problem.a, problem.a + count);
    a.upload(values.data());
    values.assign(problem.b, problem.b + count);
    b.upload(values.data());
    const double one = 1, zero = 0;
    check(cublasDgemm(handle_, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b.get(), n, a.get(), n, &zero,
                      c.get(), n));
    c.download(values.data());
    return values;
}

double worst_row_error(const std::vector<double>& exact, const std::vector<float>& product, int n) {
    std::vector<double> rows(n);
    lab::parallel_for(n, [&](size_t row) {
        double errors = 0, squares = 0;
        for (size_t i = row * n; i < (row + 1) * n; i++) {
            errors += (product[i] - exact[i]) * (product[i] - exact[i]);
            squares += exact[i] * exact[i];
        }
        rows[row] = std::isnan(errors) ? INFINITY : std::sqrt(errors / squares);
    });
    return *std::max_element(rows.begin(), rows.end());
}

}  // namespace matmul
