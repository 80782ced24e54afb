// The streams and the errors of the device system that thrust.h describes.
#pragma once

#include <thrust/detail/allocator_aware_execution_policy.h>
#include <thrust/system/cpp/detail/execution_policy.h>
#include <thrust/system_error.h>

#include "../cuda_runtime.h"

THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {

template <class Derived>
struct in_stream : execution_policy<Derived> {
    cudaStream_t stream = nullptr;

    Derived on(cudaStream_t other) const {
        Derived policy = static_cast<const Derived&>(*this);
        policy.stream = other;
        return policy;
    }
};

template <class Derived>
cudaStream_t stream_of(const execution_policy<Derived>&) {
    return nullptr;
}
template <class Derived>
cudaStream_t stream_of(const in_stream<Derived>& policy) {
    return policy.stream;
}

namespace detail {
struct par_t : in_stream<par_t>, thrust::detail::allocator_aware_execution_policy<in_stream> {
    constexpr par_t() {
    }  // NOLINT(modernize-use-equals-default): Thrust makes a constant of it with no braces
};
}  // namespace detail
constexpr detail::par_t par, par_nosync;

}  // namespace cuda

inline const error_category& cuda_category() {
    struct Category : error_category {
        const char* name() const override { return "cuda"; }
        std::string message(int error) const override {
            return cudaGetErrorName(cudaError_t(error)) + std::string(": ") +
                   cudaGetErrorString(cudaError_t(error));
        }
    };
    static const Category category;
    return category;
}

namespace cuda {
__attribute__((noinline)) inline void throw_on_error(cudaError_t error, const char* what) {
    if (error == cudaSuccess) return;
    cudaGetLastError();
    throw system_error(error, cuda_category(), what);
}
}  // namespace cuda
}  // namespace system

using system::cuda_category;
namespace cuda {
using system::cuda::execution_policy;
using system::cuda::par;
using system::cuda::par_nosync;
using system::cuda::tag;
}  // namespace cuda
THRUST_NAMESPACE_END
