#include "operands.h"

namespace matmul {

DeviceOperands::DeviceOperands(int n) : n_(n), a_(count()), b_(count()), c_(count()) {
    // A's padding is 0 and B's a tiny negative number. Their product is -0, which changes no sum: +0 would
    // turn a sum of -0 into +0.
    a_.clear();
    CUDA_CHECK(cudaMemset(b_.get(), 0x80, count() * sizeof(float)));
}

double DeviceOperands::upload(const Problem& problem) {
    const size_t row = n_ * sizeof(float), pitch = padded(n_) * sizeof(float);
    GpuTimer timer;
    CUDA_CHECK(cudaMemcpy2D(a_.get(), pitch, problem.a, row, row, n_, cudaMemcpyHostToDevice));
    CUDA_CHECK(cudaMemcpy2D(b_.get(), pitch, problem.b, row, row, n_, cudaMemcpyHostToDevice));
    return timer.seconds();
}

double DeviceOperands::download(float* product) const {
    const size_t row = n_ * sizeof(float), pitch = padded(n_) * sizeof(float);
    GpuTimer timer;
    CUDA_CHECK(cudaMemcpy2D(product, row, c_.get(), pitch, row, n_, cudaMemcpyDeviceToHost));
    return timer.seconds();
}

}  // namespace matmul
