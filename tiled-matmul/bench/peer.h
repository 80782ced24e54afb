// cuBLAS: the peer in float, and the source of the product in double.
#pragma once

#include <cublas_v2.h>

#include <vector>

#include "../tuned/operands.h"

namespace matmul {

class Cublas {
  public:
    Cublas();
    ~Cublas() { cublasDestroy(handle_); }
    Cublas(const Cublas&) = delete;
    Cublas& operator=(const Cublas&) = delete;

    // Queues the product, in cuBLAS's default mode: plain floats, without TF32.
    void multiply(const Operands& operands) const;

    std::vector<double> product_in_double(const Problem& problem) const;

  private:
    cublasHandle_t handle_ = nullptr;
};

// The largest length of a row's errors over the length of the row; infinite if `product` holds a NaN.
double worst_row_error(const std::vector<double>& exact, const std::vector<float>& product, int n);

}  // namespace matmul
