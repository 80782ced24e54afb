// Conversions between floats and integers, and arithmetic in each direction of rounding.
#include <cmath>

#include "common.h"

#define EACH_WAY(name, ...) \
    put(#name, name##_rn(__VA_ARGS__), name##_rz(__VA_ARGS__), name##_rd(__VA_ARGS__), name##_ru(__VA_ARGS__))

__device__ unsigned long long bits(unsigned long long x) { return x; }
__device__ unsigned long long bits(long long x) { return x; }
__device__ unsigned long long bits(unsigned x) { return x; }
__device__ unsigned long long bits(int x) { return unsigned(x); }
__device__ unsigned long long bits(float x) {
    return x == x ? __float_as_uint(x) : 1;
}  // NaNs differ in their bits
__device__ unsigned long long bits(double x) { return x == x ? __double_as_longlong(x) : 1; }

template <class T>
__device__ void put(const char* name, T rn, T rz, T rd, T ru) {
    printf("%s %llx %llx %llx %llx\n", name, bits(rn), bits(rz), bits(rd), bits(ru));
}

__global__ void to_integers(double x) {
    EACH_WAY(__float2int, float(x));
    EACH_WAY(__float2uint, float(x));
    EACH_WAY(__float2ll, float(x));
    EACH_WAY(__float2ull, float(x));
    EACH_WAY(__double2int, x);
    EACH_WAY(__double2uint, x);
    EACH_WAY(__double2ll, x);
    EACH_WAY(__double2ull, x);
    EACH_WAY(__double2float, x);
}

__global__ void to_floats(long long n) {
    EACH_WAY(__int2float, int(n));
    EACH_WAY(__uint2float, unsigned(n));
    EACH_WAY(__ll2float, n);
    EACH_WAY(__ull2float, n);
    EACH_WAY(__ll2double, n);
    EACH_WAY(__ull2double, n);
}

__global__ void compute(double a, double b) {
    const float x = float(a), y = float(b);
    EACH_WAY(__fadd, x, y);
    EACH_WAY(__fsub, x, y);
    EACH_WAY(__fmul, x, y);
    EACH_WAY(__fdiv, x, y);
    EACH_WAY(__frcp, x);
    EACH_WAY(__fsqrt, x);
    EACH_WAY(__fmaf, x, y, x);
    EACH_WAY(__fmaf_ieee, x, y, x);
    EACH_WAY(__dadd, a, b);
    EACH_WAY(__dsub, a, b);
    EACH_WAY(__dmul, a, b);
    EACH_WAY(__ddiv, a, b);
    EACH_WAY(__drcp, a);
    EACH_WAY(__dsqrt, a);
    EACH_WAY(__fma, a, b, a);
}

int main() {
    for (const double x : {2.5, -1.3, 3e9 + 0.1, -1e40, 1e19, double(NAN)}) to_integers<<<1, 1>>>(x);
    for (const long long n : {0x123456789abcdef1ll, -0x7edcba9876543211ll}) to_floats<<<1, 1>>>(n);
    compute<<<1, 1>>>(0.7, -1e-3);
    compute<<<1, 1>>>(-3.3, 3.3);
    return cudaDeviceSynchronize();
}
