// Half-precision numbers, and the scaling that brings floats into their range. The portable bodies serve the
// host executor.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace matmul::tensor {

// Rounds to the nearest, and ties to even.
__device__ __forceinline__ uint16_t to_half(float value) {
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
#else
    if (!(fabsf(value) < 65520)) return value > 0 ? 0x7c00 : value < 0 ? 0xfc00 : 0x7fff;  // infinity or NaN
    const int exponent = fabsf(value) >= 0x1p-14f ? ilogbf(value) : -14;
    const int significand = __float2int_rn(ldexpf(fabsf(value), 10 - exponent));
    return uint16_t((__float_as_uint(value) >> 16 & 0x8000) + ((exponent + 14) << 10) + significand);
#endif
}

__device__ __forceinline__ float from_half(uint16_t bits) {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    // The same bits in a float's places are too small by the difference of the two biases.
    return __uint_as_float(uint32_t(bits & 0x8000) << 16 | uint32_t(bits & 0x7fff) << 13) * 0x1p112f;
#endif
}

// ldexpf in a third of its instructions. Two factors reach every result that this engine can have.
__device__ __forceinline__ float times_two_to_the(int exponent, float value) {
    const int bounded = max(-252, min(exponent, 254)), first = bounded >> 1;
    return value * __int_as_float((first + 127) << 23) * __int_as_float((bounded - first + 127) << 23);
}

}  // namespace matmul::tensor
