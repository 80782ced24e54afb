// What CUDA's maths library has beyond <math.h>, and arithmetic that rounds up, down or towards zero.
// mimic/maths.cpp computes them. As on a GPU, the last digit of a function may be off.
#pragma once

#include "floats.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
// These are C functions, as in CUDA and in a C library that has some of them.
#define CUDA_HOST_FUNCTION(name)                                             \
    extern "C" double name(double) noexcept;                                 \
    extern "C" float name##f(float) noexcept;                                \
    inline float name(float x) { return name##f(x); }                        \
    template <class T, class = std::enable_if_t<std::is_integral<T>::value>> \
    double name(T x) {                                                       \
        return name(double(x));                                              \
    }
CUDA_HOST_FUNCTION(sinpi)
CUDA_HOST_FUNCTION(cospi)
CUDA_HOST_FUNCTION(rcbrt)
CUDA_HOST_FUNCTION(erfinv)
CUDA_HOST_FUNCTION(erfcinv)
CUDA_HOST_FUNCTION(erfcx)
CUDA_HOST_FUNCTION(normcdf)
CUDA_HOST_FUNCTION(normcdfinv)
CUDA_HOST_FUNCTION(cyl_bessel_i0)
CUDA_HOST_FUNCTION(cyl_bessel_i1)
#undef CUDA_HOST_FUNCTION

#define CUDA_HOST_LENGTHS(T, f)                                                                    \
    inline T norm3d##f(T a, T b, T c) { return T(hypot(hypot(double(a), double(b)), double(c))); } \
    inline T norm4d##f(T a, T b, T c, T d) {                                                       \
        return T(hypot(hypot(double(a), double(b)), hypot(double(c), double(d))));                 \
    }                                                                                              \
    inline T norm##f(int count, const T* values) {                                                 \
        double length = 0;                                                                         \
        for (int i = 0; i < count; ++i) length = hypot(length, double(values[i]));                 \
        return T(length);                                                                          \
    }                                                                                              \
    inline T rhypot##f(T a, T b) { return T(1 / hypot(double(a), double(b))); }                    \
    inline T rnorm3d##f(T a, T b, T c) { return 1 / norm3d##f(a, b, c); }                          \
    inline T rnorm4d##f(T a, T b, T c, T d) { return 1 / norm4d##f(a, b, c, d); }                  \
    inline T rnorm##f(int count, const T* values) { return 1 / norm##f(count, values); }           \
    inline void sincospi##f(T x, T* sine, T* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
CUDA_HOST_LENGTHS(float, f)
CUDA_HOST_LENGTHS(double, )
#undef CUDA_HOST_LENGTHS
inline void sincospi(float x, float* sine, float* cosine) { sincospif(x, sine, cosine); }
inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline double fdivide(double a, double b) { return a / b; }
inline float __frsqrt_rn(float x) { return float(1 / sqrt(double(x))); }
inline float __fmaf_ieee_rn(float a, float b, float c) { return fmaf(a, b, c); }
#define __exp10f exp10f
#define __tanhf tanhf

namespace cuda_host {

enum class Operation { add, multiply, divide, root, fused };

template <class T>
__attribute__((const)) T directed(Rounding rounding, Operation operation, T a, T b = 0, T c = 0);
template <class To, class From>
__attribute__((const)) To converted(Rounding rounding, From value);

}  // namespace cuda_host

#define CUDA_HOST_DO(how, operation, ...) \
    return cuda_host::directed(cuda_host::Rounding::how, cuda_host::Operation::operation, __VA_ARGS__);
#define CUDA_HOST_ARITHMETIC(T, prefix, how)                                   \
    inline T prefix##add_##how(T a, T b) { CUDA_HOST_DO(how, add, a, b) }      \
    inline T prefix##sub_##how(T a, T b) { CUDA_HOST_DO(how, add, a, -b) }     \
    inline T prefix##mul_##how(T a, T b) { CUDA_HOST_DO(how, multiply, a, b) } \
    inline T prefix##div_##how(T a, T b) { CUDA_HOST_DO(how, divide, a, b) }   \
    inline T prefix##rcp_##how(T a) { CUDA_HOST_DO(how, divide, T(1), a) }     \
    inline T prefix##sqrt_##how(T a) { CUDA_HOST_DO(how, root, a) }
#define CUDA_HOST_CONVERSION(name, From, To, how) \
    inline To name##_##how(From x) { return cuda_host::converted<To>(cuda_host::Rounding::how, x); }
#define CUDA_HOST_DIRECTED(how)                                                                     \
    CUDA_HOST_ARITHMETIC(float, __f, how)                                                           \
    CUDA_HOST_ARITHMETIC(double, __d, how)                                                          \
    inline float __fmaf_##how(float a, float b, float c) { CUDA_HOST_DO(how, fused, a, b, c) }      \
    inline float __fmaf_ieee_##how(float a, float b, float c) { CUDA_HOST_DO(how, fused, a, b, c) } \
    inline double __fma_##how(double a, double b, double c){                                        \
        CUDA_HOST_DO(how, fused, a, b, c)} CUDA_HOST_CONVERSION(__int2float, int, float, how)       \
        CUDA_HOST_CONVERSION(__uint2float, unsigned, float, how)                                    \
            CUDA_HOST_CONVERSION(__ll2float, long long, float, how)                                 \
                CUDA_HOST_CONVERSION(__ull2float, unsigned long long, float, how)                   \
                    CUDA_HOST_CONVERSION(__double2float, double, float, how)                        \
                        CUDA_HOST_CONVERSION(__ll2double, long long, double, how)                   \
                            CUDA_HOST_CONVERSION(__ull2double, unsigned long long, double, how)
CUDA_HOST_DIRECTED(rz)
CUDA_HOST_DIRECTED(rd)
CUDA_HOST_DIRECTED(ru)
#undef CUDA_HOST_DIRECTED
#undef CUDA_HOST_CONVERSION
#undef CUDA_HOST_ARITHMETIC
#undef CUDA_HOST_DO
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
