// nvcc-cpu puts this before a source that includes cuRAND's device functions. It includes NVIDIA's header as
// a GPU would see it: the host's branches there lack barriers, and some return only 0.
#pragma once

#include "../cuda_runtime.h"
#include "maths.h"  // which a .cpp file does not get from that

#if __has_include(<nv/target>)
#include <nv/target>
#endif

namespace cuda_host {

// The only PTX in those branches is four approximate functions, for the Poisson distribution.
inline float approximate(const char* instruction, float x) {
    if (instruction[1] == 'e') return exp2f(x);
    if (instruction[1] == 'l') return log2f(x);
    return instruction[2] == 's' ? rsqrtf(x) : 1 / x;
}

}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma push_macro("NV_IF_TARGET")
#pragma push_macro("NV_IF_ELSE_TARGET")
#pragma push_macro("__CUDA_ARCH__")
#undef NV_IF_TARGET
#undef NV_IF_ELSE_TARGET
#undef __CUDA_ARCH__

// Later cards have more PTX, for the same numbers. Older headers test the first macro, and newer ones use the
// others.
#define __CUDA_ARCH__ 350
#define NV_IF_TARGET(target, ...) CUDA_HOST_ON_##target((__VA_ARGS__), ())
#define NV_IF_ELSE_TARGET(target, yes, ...) CUDA_HOST_ON_##target((yes), (__VA_ARGS__))
#define CUDA_HOST_ON_NV_IS_DEVICE(yes, no) CUDA_HOST_BLOCK yes
#define CUDA_HOST_ON_NV_PROVIDES_SM_35(yes, no) CUDA_HOST_BLOCK yes
#define CUDA_HOST_ON_NV_PROVIDES_SM_61(yes, no) CUDA_HOST_BLOCK no
#define CUDA_HOST_ON_NV_IS_HOST(yes, no) CUDA_HOST_BLOCK no
#define CUDA_HOST_BLOCK(...) \
    { __VA_ARGS__ }
#define asm(...) a = ::cuda_host::approximate(#__VA_ARGS__, a)
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END

#include <curand_kernel.h>

#undef asm
#pragma pop_macro("__CUDA_ARCH__")
#pragma pop_macro("NV_IF_ELSE_TARGET")
#pragma pop_macro("NV_IF_TARGET")
// NOLINTEND(bugprone-reserved-identifier)
