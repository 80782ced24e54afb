// nvcc-cpu puts this before a source that includes Thrust. It gives NVIDIA's headers a device system, in the
// way that Thrust has for that. Its memory comes from cudaMalloc, and each of its algorithms is a launch of
// one thread, in which Thrust's own sequential back end does the work.
#pragma once

#ifndef THRUST_DEVICE_SYSTEM  // or the program has chosen another back end
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP

// nvcc-cpu may have defined these for the program's own sake. Thrust must not take the compiler for nvcc.
#pragma push_macro("__CUDACC__")
#pragma push_macro("__NVCC__")
#pragma push_macro("__CUDA_ARCH__")
#undef __CUDACC__
#undef __NVCC__
#undef __CUDA_ARCH__

#include <thrust/detail/config.h>

// The files are those of the C++ system, and the types are ours.
// NOLINTBEGIN(bugprone-reserved-identifier)
#undef __THRUST_DEVICE_SYSTEM_ROOT
#undef __THRUST_DEVICE_SYSTEM_NAMESPACE
// clang-format off
#define __THRUST_DEVICE_SYSTEM_ROOT thrust/system/cpp
// clang-format on
#define __THRUST_DEVICE_SYSTEM_NAMESPACE cuda
// NOLINTEND(bugprone-reserved-identifier)

#include <thrust/detail/execution_policy.h>

// All other headers of Thrust need these.
THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {

struct tag;
template <class Derived>
struct execution_policy;
template <>
struct execution_policy<tag> : thrust::execution_policy<tag> {
    using tag_type = tag;
};
struct tag : execution_policy<tag> {};

template <class Derived>
struct execution_policy : thrust::execution_policy<Derived> {
    using tag_type = tag;
    operator tag() const { return {}; }
};

}  // namespace cuda
}  // namespace system
THRUST_NAMESPACE_END

#include "thrust_memory.h"

#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("__NVCC__")
#pragma pop_macro("__CUDACC__")
#endif
