// CUDA's functions on the two halves or the four bytes of a word.
#pragma once

#include <limits>

#include "integers.h"

namespace cuda_host {

// Applies `function` to each part of type T. The results keep their low bits.
template <class T, class Function>
unsigned by_parts(unsigned a, unsigned b, Function function) {
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(T))
        result |= (unsigned(function(T(a >> shift), T(b >> shift))) & (~0u >> (32 - 8 * sizeof(T)))) << shift;
    return result;
}

template <class T>
unsigned sum_of_parts(unsigned parts) {
    return sizeof(T) == 1 ? __dp4a(parts, 0x01010101u, 0u) : (parts >> 16) + (parts & 0xffff);
}

template <class T>
int clamped(int x) {
    return max(int(std::numeric_limits<T>::min()), min(x, int(std::numeric_limits<T>::max())));
}

}  // namespace cuda_host

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define CUDA_HOST_PARTS(name, T, result)                                          \
    inline unsigned name(unsigned x, unsigned y) {                                \
        return cuda_host::by_parts<T>(x, y, [](int a, int b) { return result; }); \
    }
#define CUDA_HOST_COMPARE(name, T, n, sign)                  \
    CUDA_HOST_PARTS(__vcmp##name##n, T, (a sign b ? -1 : 0)) \
    CUDA_HOST_PARTS(__vset##name##n, T, (a sign b ? 1 : 0))
// `s` is the letter s or u.
#define CUDA_HOST_WITH_SIGN(T, s, n)                                     \
    CUDA_HOST_PARTS(__vabsdiff##s##n, T, (a < b ? b - a : a - b))        \
    CUDA_HOST_PARTS(__vavg##s##n, T, (a + b + (a + b < 0 ? -1 : 1)) / 2) \
    CUDA_HOST_PARTS(__vmax##s##n, T, max(a, b))                          \
    CUDA_HOST_PARTS(__vmin##s##n, T, min(a, b))                          \
    CUDA_HOST_COMPARE(ge##s, T, n, >=)                                   \
    CUDA_HOST_COMPARE(gt##s, T, n, >)                                    \
    CUDA_HOST_COMPARE(le##s, T, n, <=)                                   \
    CUDA_HOST_COMPARE(lt##s, T, n, <)                                    \
    inline unsigned __vsad##s##n(unsigned a, unsigned b) {               \
        return cuda_host::sum_of_parts<T>(__vabsdiff##s##n(a, b));       \
    }
#define CUDA_HOST_PACKED(Signed, Unsigned, n)                                   \
    CUDA_HOST_WITH_SIGN(Signed, s, n)                                           \
    CUDA_HOST_WITH_SIGN(Unsigned, u, n)                                         \
    CUDA_HOST_COMPARE(eq, Unsigned, n, ==)                                      \
    CUDA_HOST_COMPARE(ne, Unsigned, n, !=)                                      \
    CUDA_HOST_PARTS(__vadd##n, Unsigned, a + b)                                 \
    CUDA_HOST_PARTS(__vsub##n, Unsigned, a - b)                                 \
    CUDA_HOST_PARTS(__vhaddu##n, Unsigned, (a + b) / 2)                         \
    CUDA_HOST_PARTS(__vaddss##n, Signed, cuda_host::clamped<Signed>(a + b))     \
    CUDA_HOST_PARTS(__vsubss##n, Signed, cuda_host::clamped<Signed>(a - b))     \
    CUDA_HOST_PARTS(__vaddus##n, Unsigned, cuda_host::clamped<Unsigned>(a + b)) \
    CUDA_HOST_PARTS(__vsubus##n, Unsigned, cuda_host::clamped<Unsigned>(a - b)) \
    inline unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }           \
    inline unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }       \
    inline unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(0, a); }      \
    inline unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }
CUDA_HOST_PACKED(int16_t, uint16_t, 2)
CUDA_HOST_PACKED(int8_t, uint8_t, 4)
#undef CUDA_HOST_PACKED
#undef CUDA_HOST_WITH_SIGN
#undef CUDA_HOST_COMPARE
#undef CUDA_HOST_PARTS

// For dynamic programming. `pick` takes the larger or the smaller of two, and _relu raises a negative result
// to 0.
#define CUDA_HOST_PICKS(how, type, T, pick, add)                                \
    inline T __vi##how##3_##type(T a, T b, T c) { return pick(pick(a, b), c); } \
    inline T __viadd##how##_##type(T a, T b, T c) { return pick(T(add(a, b)), c); }
#define CUDA_HOST_RELU(how, type, T, pick, larger)                                                         \
    inline T __vi##how##_##type##_relu(T a, T b) { return larger(pick(a, b), 0); }                         \
    inline T __vi##how##3_##type##_relu(T a, T b, T c) { return larger(__vi##how##3_##type(a, b, c), 0); } \
    inline T __viadd##how##_##type##_relu(T a, T b, T c) { return larger(__viadd##how##_##type(a, b, c), 0); }
#define CUDA_HOST_SAYING_WHICH(how, s, T)                                                             \
    inline T __vib##how##_##s##32(T a, T b, bool* is_a) {                                             \
        *is_a = how(a, b) == a;                                                                       \
        return how(a, b);                                                                             \
    }                                                                                                 \
    inline unsigned __vib##how##_##s##16x2(unsigned a, unsigned b, bool* high_is_a, bool* low_is_a) { \
        const unsigned picked = __v##how##s##2(a, b);                                                 \
        *high_is_a = picked >> 16 == a >> 16, *low_is_a = picked << 16 == a << 16;                    \
        return picked;                                                                                \
    }
#define CUDA_HOST_SUM(a, b) (unsigned(a) + unsigned(b))
#define CUDA_HOST_DYNAMIC(how)                                   \
    CUDA_HOST_PICKS(how, s32, int, how, CUDA_HOST_SUM)           \
    CUDA_HOST_PICKS(how, u32, unsigned, how, CUDA_HOST_SUM)      \
    CUDA_HOST_PICKS(how, s16x2, unsigned, __v##how##s2, __vadd2) \
    CUDA_HOST_PICKS(how, u16x2, unsigned, __v##how##u2, __vadd2) \
    CUDA_HOST_RELU(how, s32, int, how, max)                      \
    CUDA_HOST_RELU(how, s16x2, unsigned, __v##how##s2, __vmaxs2) \
    CUDA_HOST_SAYING_WHICH(how, s, int)                          \
    CUDA_HOST_SAYING_WHICH(how, u, unsigned)
CUDA_HOST_DYNAMIC(max)
CUDA_HOST_DYNAMIC(min)
#undef CUDA_HOST_DYNAMIC
#undef CUDA_HOST_SUM
#undef CUDA_HOST_SAYING_WHICH
#undef CUDA_HOST_RELU
#undef CUDA_HOST_PICKS

// The two halves of `a` times the low or the high two bytes of `b`.
#define CUDA_HOST_DP2A(T, Half, Byte, Halves, Bytes)                                                  \
    inline T __dp2a_lo(T a, T b, T sum) {                                                             \
        return T(unsigned(sum) + Half(a) * Byte(b) + Half(a >> 16) * Byte(b >> 8));                   \
    }                                                                                                 \
    inline T __dp2a_hi(T a, T b, T sum) { return __dp2a_lo(a, b >> 16, sum); }                        \
    inline T __dp2a_lo(Halves a, Bytes b, T sum) { return T(unsigned(sum) + a.x * b.x + a.y * b.y); } \
    inline T __dp2a_hi(Halves a, Bytes b, T sum) { return T(unsigned(sum) + a.x * b.z + a.y * b.w); }
CUDA_HOST_DP2A(int, int16_t, int8_t, short2, char4)
CUDA_HOST_DP2A(unsigned, uint16_t, uint8_t, ushort2, uchar4)
#undef CUDA_HOST_DP2A
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
