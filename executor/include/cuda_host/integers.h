// CUDA's integer functions.
#pragma once

#include <stdint.h>

#include "../vector_types.h"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
// Plain overloads, as in CUDA: they win over std::min after `using namespace std`.
#define CUDA_HOST_MIN_MAX(Result, A, B)                                                   \
    inline Result min(A a, B b) { return (Result)b < (Result)a ? (Result)b : (Result)a; } \
    inline Result max(A a, B b) { return (Result)b > (Result)a ? (Result)b : (Result)a; }
#define CUDA_HOST_BOTH_SIGNS(Signed, Unsigned)      \
    CUDA_HOST_MIN_MAX(Signed, Signed, Signed)       \
    CUDA_HOST_MIN_MAX(Unsigned, Unsigned, Unsigned) \
    CUDA_HOST_MIN_MAX(Unsigned, Signed, Unsigned)   \
    CUDA_HOST_MIN_MAX(Unsigned, Unsigned, Signed)
CUDA_HOST_BOTH_SIGNS(int, unsigned)
CUDA_HOST_BOTH_SIGNS(long, unsigned long)
CUDA_HOST_BOTH_SIGNS(long long, unsigned long long)
#undef CUDA_HOST_BOTH_SIGNS
#undef CUDA_HOST_MIN_MAX

inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

inline unsigned __sad(int a, int b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + max(a, b) - min(a, b); }
inline int __hadd(int a, int b) { return int((int64_t(a) + b) >> 1); }
inline int __rhadd(int a, int b) { return int((int64_t(a) + b + 1) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((uint64_t(a) + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return unsigned((uint64_t(a) + b + 1) >> 1); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }

// The position of the nth set bit from `base` upwards, or for a negative n downwards.
inline unsigned __fns(unsigned mask, unsigned base, int n) {
    if (n == 0) return base < 32 && mask >> base & 1 ? base : ~0u;
    const int direction = n > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += direction) {
        if (mask >> bit & 1) n -= direction;
        if (n == 0) return bit;
    }
    return ~0u;
}

inline unsigned __brev(unsigned x) {
    x = (x & 0x55555555u) << 1 | (x >> 1 & 0x55555555u);
    x = (x & 0x33333333u) << 2 | (x >> 2 & 0x33333333u);
    x = (x & 0x0f0f0f0fu) << 4 | (x >> 4 & 0x0f0f0f0fu);
    return __builtin_bswap32(x);
}
inline unsigned long long __brevll(unsigned long long x) {
    return uint64_t(__brev(unsigned(x))) << 32 | __brev(unsigned(x >> 32));
}

inline int __mul24(int a, int b) {
    return int(int64_t(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8));
}
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline int __mulhi(int a, int b) { return int(int64_t(a) * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t(a) * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return int64_t(__int128_t(a) * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    return uint64_t(__uint128_t(a) * b >> 64);
}

namespace cuda_host {
inline uint64_t joined(unsigned low, unsigned high) { return uint64_t(high) << 32 | low; }
}  // namespace cuda_host

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(cuda_host::joined(low, high) << min(shift, 32u) >> 32);
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return unsigned(cuda_host::joined(low, high) >> min(shift, 32u));
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift & 31);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    const auto byte = [=](int i) {
        return unsigned(cuda_host::joined(low, high) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    };
    return byte(0) | byte(1) | byte(2) | byte(3);
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum) {
    for (int shift = 0; shift < 32; shift += 8) sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}
inline int __dp4a(int a, int b, int sum) {
    int products = 0;
    for (int shift = 0; shift < 32; shift += 8) products += int8_t(a >> shift) * int8_t(b >> shift);
    return int(unsigned(sum) + unsigned(products));
}
inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned sum) {
    return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
inline int __dp4a(char4 a, char4 b, int sum) {
    return int(unsigned(sum) + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
