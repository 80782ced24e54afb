// CUDA's floating-point functions, beyond those of <math.h>.
#pragma once

#include <limits.h>
#include <math.h>

#include "threads.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__FMA__)
// Built for every x86-64, fmaf is a call into the C library, which spills all registers. These inline
// bodies use the instruction where the CPU has it. A loop meant to be vectorised calls __builtin_fmaf.
namespace cuda_host {
extern const bool cpu_has_fma;
__attribute__((cold, const)) float library_fma(float a, float b, float c);
__attribute__((cold, const)) double library_fma(double a, double b, double c);
}  // namespace cuda_host

#define CUDA_HOST_FMA(T, name, instruction)                                                   \
    extern inline __attribute__((gnu_inline, always_inline)) T name(T a, T b, T c) noexcept { \
        if (!cuda_host::cpu_has_fma) return cuda_host::library_fma(a, b, c);                  \
        __asm__ volatile(instruction " %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));               \
        return c;                                                                             \
    }
CUDA_HOST_FMA(float, fmaf, "vfmadd231ss")
CUDA_HOST_FMA(double, fma, "vfmadd231sd")
#undef CUDA_HOST_FMA
#endif

namespace cuda_host {

enum class Rounding { rn, rz, rd, ru };  // to nearest, toward zero, down and up

// Hides a value from the compiler, which then cannot fuse the operations on its two sides.
template <class T>
T rounded(T value) {
#if defined(__x86_64__)
    __asm__("" : "+x"(value));
#elif defined(__aarch64__)
    __asm__("" : "+w"(value));
#else
    __asm__("" : "+m"(value));
#endif
    return value;
}

// A GPU's conversions saturate, where C++ leaves the result undefined. NaN gives 0, or if either type has 64
// bits, the highest bit.
template <class Integer, class Float>
Integer saturated(Float whole, Integer lowest, Integer highest) {
    if (__builtin_isnan(whole))
        return sizeof(Integer) + sizeof(Float) == 8 ? 0 : Integer(1ull << (8 * sizeof(Integer) - 1));
    return whole <= Float(lowest) ? lowest : whole >= Float(highest) ? highest : Integer(whole);
}

}  // namespace cuda_host

#define CUDA_HOST_ARITHMETIC(T, prefix)                                                         \
    inline T prefix##add_rn(T a, T b) { return cuda_host::rounded(a) + cuda_host::rounded(b); } \
    inline T prefix##sub_rn(T a, T b) { return cuda_host::rounded(a) - cuda_host::rounded(b); } \
    inline T prefix##mul_rn(T a, T b) { return cuda_host::rounded(a * b); }                     \
    inline T prefix##div_rn(T a, T b) { return a / b; }                                         \
    inline T prefix##rcp_rn(T a) { return 1 / a; }                                              \
    inline T prefix##sqrt_rn(T a) { return sqrt(a); }
CUDA_HOST_ARITHMETIC(float, __f)
CUDA_HOST_ARITHMETIC(double, __d)
#undef CUDA_HOST_ARITHMETIC

inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline float __fdividef(float a, float b) { return a / b; }
inline float fdividef(float a, float b) { return a / b; }
inline float rsqrtf(float x) noexcept { return 1 / sqrtf(x); }
inline double rsqrt(double x) noexcept { return 1 / sqrt(x); }

// The C library declares these names too, and does not export them.
#define __cosf cosf
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf

inline float min(float a, float b) { return b < a || __builtin_isnan(a) ? b : a; }
inline float max(float a, float b) { return b > a || __builtin_isnan(a) ? b : a; }
inline double min(double a, double b) { return b < a || __builtin_isnan(a) ? b : a; }
inline double max(double a, double b) { return b > a || __builtin_isnan(a) ? b : a; }
inline double min(float a, double b) { return min(double(a), b); }
inline double max(float a, double b) { return max(double(a), b); }
inline double min(double a, float b) { return min(a, double(b)); }
inline double max(double a, float b) { return max(a, double(b)); }

inline int __float_as_int(float x) { return cuda_host::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return cuda_host::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return cuda_host::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return cuda_host::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return cuda_host::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return cuda_host::same_bits<double>(x); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline double __hiloint2double(int high, int low) {
    return cuda_host::same_bits<double>(uint64_t(high) << 32 | unsigned(low));
}

#define CUDA_HOST_TO_INTEGER(name, From, To, lowest, highest)                                         \
    inline To name##_rn(From x) { return cuda_host::saturated<To, From>(rint(x), lowest, highest); }  \
    inline To name##_rz(From x) { return cuda_host::saturated<To, From>(x, lowest, highest); }        \
    inline To name##_rd(From x) { return cuda_host::saturated<To, From>(floor(x), lowest, highest); } \
    inline To name##_ru(From x) { return cuda_host::saturated<To, From>(ceil(x), lowest, highest); }
CUDA_HOST_TO_INTEGER(__float2int, float, int, INT_MIN, INT_MAX)
CUDA_HOST_TO_INTEGER(__float2uint, float, unsigned, 0, UINT_MAX)
CUDA_HOST_TO_INTEGER(__float2ll, float, long long, LLONG_MIN, LLONG_MAX)
CUDA_HOST_TO_INTEGER(__float2ull, float, unsigned long long, 0, ULLONG_MAX)
CUDA_HOST_TO_INTEGER(__double2int, double, int, INT_MIN, INT_MAX)
CUDA_HOST_TO_INTEGER(__double2uint, double, unsigned, 0, UINT_MAX)
CUDA_HOST_TO_INTEGER(__double2ll, double, long long, LLONG_MIN, LLONG_MAX)
CUDA_HOST_TO_INTEGER(__double2ull, double, unsigned long long, 0, ULLONG_MAX)
#undef CUDA_HOST_TO_INTEGER

inline float __int2float_rn(int x) { return float(x); }
inline float __uint2float_rn(unsigned x) { return float(x); }
inline float __ll2float_rn(long long x) { return float(x); }
inline float __ull2float_rn(unsigned long long x) { return float(x); }
inline float __double2float_rn(double x) { return float(x); }
inline double __int2double_rn(int x) { return x; }
inline double __uint2double_rn(unsigned x) { return x; }
inline double __ll2double_rn(long long x) { return double(x); }
inline double __ull2double_rn(unsigned long long x) { return double(x); }
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
