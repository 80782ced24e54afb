// The three matrices in device memory, as the tuned and tensor kernels want them.
#pragma once

#include "../program/engines.h"
#include "common/device/cuda_helpers.h"

namespace matmul {

// Each is `pitch` by `pitch` floats, with its n by n values in the top left corner. The pitch is a multiple
// of every tile's sides, so no kernel tests for an edge and every row starts on a cache line.
struct Operands {
    const float* a;
    const float* b;
    float* c;
    int n, pitch;
};

constexpr int padded(int n) { return lab::ceil_div(n, 256) * 256; }

// Each is followed by this many rows that a kernel may fetch and must not use.
constexpr int spare_rows = 32;

class DeviceOperands {
  public:
    explicit DeviceOperands(int n);

    static double bytes(int n) { return 3.0 * sizeof(float) * (padded(n) + spare_rows) * padded(n); }

    // These return their time in seconds.
    double upload(const Problem& problem);
    double download(float* product) const;

    Operands get() const { return {a_.get(), b_.get(), c_.get(), n_, padded(n_)}; }

  private:
    size_t count() const { return size_t(padded(n_) + spare_rows) * padded(n_); }

    int n_;
    DeviceBuffer<float> a_, b_, c_;
};

}  // namespace matmul
