// Half precision. An operation is done in double precision and rounded once more, which gives the same bits
// as rounding the exact result.
#pragma once

#include "cuda_runtime.h"

namespace cuda_host {
__attribute__((const)) unsigned short half_bits(double value, Rounding rounding = Rounding::rn);
__attribute__((const)) float half_value(unsigned short bits);
}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
struct __half {
    __half() = default;
    template <class T, class = std::enable_if_t<std::is_arithmetic<T>::value>>
    __half(T value) : bits(cuda_host::half_bits(double(value))) {}
    operator float() const { return cuda_host::half_value(bits); }

    unsigned short bits;
};

struct alignas(4) __half2 {
    __half2() = default;
    __half2(__half low, __half high) : x(low), y(high) {}

    __half x, y;
};

using half = __half;
using half2 = __half2;

// Conversions
inline half __ushort_as_half(unsigned short bits) {
    half value;
    value.bits = bits;
    return value;
}
inline half __short_as_half(short bits) { return __ushort_as_half(bits); }
inline unsigned short __half_as_ushort(half a) { return a.bits; }
inline short __half_as_short(half a) { return short(a.bits); }
inline half __float2half(float a) { return a; }
inline half __double2half(double a) { return a; }
inline float __half2float(half a) { return a; }

#define CUDA_HOST_ROUNDING(how)                                                        \
    inline half __float2half_##how(float a) {                                          \
        return __ushort_as_half(cuda_host::half_bits(a, cuda_host::Rounding::how));    \
    }                                                                                  \
    inline half __int2half_##how(int a) { return __float2half_##how(float(a)); }       \
    inline half __uint2half_##how(unsigned a) { return __float2half_##how(float(a)); } \
    inline int __half2int_##how(half a) { return __float2int_##how(a); }               \
    inline unsigned __half2uint_##how(half a) { return __float2uint_##how(a); }
CUDA_HOST_ROUNDING(rn)
CUDA_HOST_ROUNDING(rz)
CUDA_HOST_ROUNDING(rd)
CUDA_HOST_ROUNDING(ru)
#undef CUDA_HOST_ROUNDING

inline half2 make_half2(half low, half high) { return {low, high}; }
inline half2 __halves2half2(half low, half high) { return {low, high}; }
inline half2 __half2half2(half a) { return {a, a}; }
inline half2 __floats2half2_rn(float low, float high) { return {low, high}; }
inline half2 __float2half2_rn(float a) { return {a, a}; }
inline half2 __float22half2_rn(float2 a) { return {a.x, a.y}; }
inline float2 __half22float2(half2 a) { return {a.x, a.y}; }
inline half __low2half(half2 a) { return a.x; }
inline half __high2half(half2 a) { return a.y; }
inline float __low2float(half2 a) { return a.x; }
inline float __high2float(half2 a) { return a.y; }
inline half2 __low2half2(half2 a) { return {a.x, a.x}; }
inline half2 __high2half2(half2 a) { return {a.y, a.y}; }
inline half2 __lows2half2(half2 a, half2 b) { return {a.x, b.x}; }
inline half2 __highs2half2(half2 a, half2 b) { return {a.y, b.y}; }
inline half2 __lowhigh2highlow(half2 a) { return {a.y, a.x}; }

// Arithmetic
#define CUDA_HOST_BINARY(name, sign)                                                    \
    inline half name(half a, half b) { return double(a) sign double(b); }               \
    inline half2 name##2(half2 a, half2 b) { return {name(a.x, b.x), name(a.y, b.y)}; } \
    inline half operator sign(half a, half b) { return name(a, b); }                    \
    inline half2 operator sign(half2 a, half2 b) { return name##2(a, b); }              \
    inline half& operator sign##=(half& a, half b) { return a = a sign b; }             \
    inline half2& operator sign##=(half2& a, half2 b) { return a = a sign b; }
CUDA_HOST_BINARY(__hadd, +)
CUDA_HOST_BINARY(__hsub, -)
CUDA_HOST_BINARY(__hmul, *)
CUDA_HOST_BINARY(__hdiv, /)
#undef CUDA_HOST_BINARY
inline half2 __h2div(half2 a, half2 b) { return a / b; }

inline half __hfma(half a, half b, half c) { return double(a) * double(b) + double(c); }
inline half2 __hfma2(half2 a, half2 b, half2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; }
inline half __hmin(half a, half b) { return min(float(a), float(b)); }
inline half __hmax(half a, half b) { return max(float(a), float(b)); }
inline half2 __hmin2(half2 a, half2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }
inline half2 __hmax2(half2 a, half2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }

#define CUDA_HOST_UNARY(name, pair_name, function)           \
    inline half name(half a) { return function(double(a)); } \
    inline half2 pair_name(half2 a) { return {name(a.x), name(a.y)}; }
CUDA_HOST_UNARY(__hneg, __hneg2, -)
CUDA_HOST_UNARY(__habs, __habs2, fabs)
CUDA_HOST_UNARY(hrcp, h2rcp, 1 /)
CUDA_HOST_UNARY(hsqrt, h2sqrt, sqrt)
CUDA_HOST_UNARY(hrsqrt, h2rsqrt, rsqrt)
CUDA_HOST_UNARY(hexp, h2exp, exp)
CUDA_HOST_UNARY(hexp2, h2exp2, exp2)
CUDA_HOST_UNARY(hlog, h2log, log)
CUDA_HOST_UNARY(hlog2, h2log2, log2)
CUDA_HOST_UNARY(hsin, h2sin, sin)
CUDA_HOST_UNARY(hcos, h2cos, cos)
CUDA_HOST_UNARY(hfloor, h2floor, floor)
CUDA_HOST_UNARY(hceil, h2ceil, ceil)
CUDA_HOST_UNARY(htrunc, h2trunc, trunc)
CUDA_HOST_UNARY(hrint, h2rint, rint)
#undef CUDA_HOST_UNARY
inline half operator+(half a) { return a; }
inline half2 operator+(half2 a) { return a; }
inline half operator-(half a) { return __hneg(a); }
inline half2 operator-(half2 a) { return __hneg2(a); }

// Comparisons. The operators are those of float, to which a half converts.
inline bool __hisnan(half a) { return __builtin_isnan(float(a)); }
inline int __hisinf(half a) { return __builtin_isinf_sign(float(a)); }
#define CUDA_HOST_COMPARISON(name, condition)                                                          \
    inline bool __h##name(half a, half b) { return condition; }                                        \
    inline half2 __h##name##2(half2 a, half2 b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; } \
    inline bool __hb##name##2(half2 a, half2 b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
CUDA_HOST_COMPARISON(eq, a == b)
CUDA_HOST_COMPARISON(ne, (a < b || a > b))
CUDA_HOST_COMPARISON(lt, a < b)
CUDA_HOST_COMPARISON(le, a <= b)
CUDA_HOST_COMPARISON(gt, a > b)
CUDA_HOST_COMPARISON(ge, a >= b)
#undef CUDA_HOST_COMPARISON
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
