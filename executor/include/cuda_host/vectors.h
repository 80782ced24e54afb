// CUDA's qualifiers, and its small vectors with their sizes and alignments.
#pragma once

#define CUDA_LABS_HOST 1

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
// nvcc-cpu may set these itself.
#ifndef __global__
#define __global__
#endif
#ifndef __shared__
#define __shared__ thread_local  // a host thread runs one block at a time
#endif
#ifndef __device__
#define __host__
#define __device__
#define __constant__
#define __managed__
#endif
#define __grid_constant__
#ifndef __launch_bounds__
#define __launch_bounds__(...)
#endif
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))

#define CUDA_HOST_VECTORS(name, T)                                     \
    struct name##1 {                                                   \
        T x;                                                           \
    };                                                                 \
    struct alignas(2 * sizeof(T)) name##2 {                            \
        T x, y;                                                        \
    };                                                                 \
    struct name##3 {                                                   \
        T x, y, z;                                                     \
    };                                                                 \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {       \
        T x, y, z, w;                                                  \
    };                                                                 \
    inline name##1 make_##name##1(T x) { return {x}; }                 \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }         \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

CUDA_HOST_VECTORS(char, signed char)
CUDA_HOST_VECTORS(uchar, unsigned char)
CUDA_HOST_VECTORS(short, short)
CUDA_HOST_VECTORS(ushort, unsigned short)
CUDA_HOST_VECTORS(int, int)
CUDA_HOST_VECTORS(uint, unsigned)
CUDA_HOST_VECTORS(long, long)
CUDA_HOST_VECTORS(ulong, unsigned long)
CUDA_HOST_VECTORS(longlong, long long)
CUDA_HOST_VECTORS(ulonglong, unsigned long long)
CUDA_HOST_VECTORS(float, float)
CUDA_HOST_VECTORS(double, double)
#undef CUDA_HOST_VECTORS

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
    constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
};
