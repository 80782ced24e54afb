#include "operands.h"

#include "common/device/staged_copy.h"

namespace matmul {
namespace {

lab::Rows rows_of(int n) { return {n * sizeof(float), size_t(n), padded(n) * sizeof(float)}; }

}  // namespace

DeviceOperands::DeviceOperands(int n) : n_(n), a_(count()), b_(count()), c_(count()) {
    // A's padding is 0 and B's a tiny negative number. Their product is -0, which changes no sum: +0 would
    // turn a sum of -0 into +0.
    a_.clear();
    CUDA_CHECK(cudaMemset(b_.get(), 0x80, count() * sizeof(float)));
}

double DeviceOperands::upload(const Problem& problem) {
    GpuTimer timer;
    lab::upload(a_.get(), problem.a, rows_of(n_));
    lab::upload(b_.get(), problem.b, rows_of(n_));
    return timer.seconds();
}

double DeviceOperands::download(float* product) const {
    GpuTimer timer;
    lab::download(product, c_.get(), rows_of(n_));
    return timer.seconds();
}

}  // namespace matmul
