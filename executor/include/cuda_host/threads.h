// What a kernel's thread knows of itself, and how it meets others: barriers, shuffles and votes.
#pragma once

#include <assert.h>
#include <stdint.h>

#include "vectors.h"
#include "watched.h"
#include "ways.h"

// What is const is loaded only once. GCC believes that of a uint3, and not of a dim3, which has constructors.
extern __thread CUDA_HOST_FIXED uint3 threadIdx;
#ifdef CUDA_HOST_RUNTIME
extern __thread uint3 blockIdx, blockDim, gridDim;
#else
extern __thread const uint3 blockIdx, blockDim, gridDim;
#endif
constexpr int warpSize = 32;

namespace cuda_host {

// Both meetings leave their result in a variable, where it holds until the caller's next one. Returning
// nothing lets them end in a jump to the next thread (see fiber.cpp).
void meet_block(bool vote);
extern __thread int block_votes;

struct Meeting {
    uint64_t values[warpSize];
    unsigned lanes, votes;  // who came, and whose value was not 0
    unsigned lane;          // the caller
};
void meet_warp(unsigned mask, uint64_t value);
extern __thread Meeting met;
uint64_t absent_lane_value(unsigned lane);

void meet_grid();
bool is_launch_cooperative();

[[noreturn]] void trap();

// compile/branches.awk puts these where a source tests __CUDA_ARCH__.
bool is_on_device() noexcept;
void take_host_branch(const char* file, unsigned line, bool lacks_order) noexcept;

template <class To, class From>
To same_bits(From from) {
    To to = To();
    __builtin_memcpy((void*)&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

// `source` maps a lane to the one that it reads from.
template <class T, class Source>
T shuffle(unsigned mask, T value, Source source) {
    static_assert(sizeof(T) <= 8, "a shuffle moves at most 8 bytes");
    via::meet_warp(mask, same_bits<uint64_t>(value));
    const unsigned from = source(met.lane);
    return same_bits<T>((met.lanes & mask) >> from & 1 ? met.values[from] : via::absent_lane_value(from));
}

template <class T, class Combine>
T reduce(unsigned mask, T value, Combine combine) {
    via::meet_warp(mask, same_bits<uint64_t>(value));
    for (unsigned others = met.lanes & mask & ~(1u << met.lane); others; others &= others - 1) {
        value = combine(value, same_bits<T>(met.values[__builtin_ctz(others)]));
    }
    return value;
}

// Those of the last meeting whose values pass the test.
template <class Test>
unsigned lanes_with(Test test) {
    unsigned lanes = 0;
    for (int lane = 0; lane < warpSize; ++lane) lanes |= unsigned(test(met.values[lane])) << lane;
    return lanes & met.lanes;
}

}  // namespace cuda_host

long long clock64();

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((always_inline)) inline void __syncthreads() { cuda_host::via::meet_block(false); }
inline int __syncthreads_count(int predicate) {
    cuda_host::via::meet_block(predicate != 0);
    return cuda_host::block_votes;
}
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline void __syncwarp(unsigned mask = ~0u) { cuda_host::via::meet_warp(mask, 0); }

// A meeting with an empty mask is a turn: it holds the lanes that are furthest behind. So a warp comes
// together again after a branch, as it usually does on a GPU.
inline unsigned __activemask(unsigned line = __builtin_LINE()) {
    cuda_host::via::meet_warp(0, cuda_host::wish_at(cuda_host::Wish::learn_active_lanes, line));
    return cuda_host::met.lanes;
}

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
    const uint64_t own = cuda_host::same_bits<uint64_t>(+value);
    cuda_host::via::meet_warp(mask, own);
    return cuda_host::lanes_with([=](uint64_t other) { return other == own; }) & mask;
}

template <class T>
unsigned __match_all_sync(unsigned mask, T value, int* all_match) {
    const unsigned matching = __match_any_sync(mask, value);
    *all_match = matching == (cuda_host::met.lanes & mask);
    return *all_match ? mask : 0;
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    cuda_host::via::meet_warp(mask, predicate != 0);
    return cuda_host::met.votes & mask;
}
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
inline int __uni_sync(unsigned mask, int predicate) {
    const unsigned votes = __ballot_sync(mask, predicate);
    return votes == 0 || votes == (cuda_host::met.lanes & mask);
}

// The unary + widens a char or a short, as CUDA's overloads do.
template <class T>
auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) -> decltype(+value) {
    return cuda_host::shuffle(mask, +value,
                              [=](unsigned lane) { return (lane & -width) | (source & (width - 1)); });
}
template <class T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) -> decltype(+value) {
    delta %= warpSize;
    return cuda_host::shuffle(
        mask, +value, [=](unsigned lane) { return (lane & (width - 1)) >= delta ? lane - delta : lane; });
}
template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) -> decltype(+value) {
    delta %= warpSize;
    return cuda_host::shuffle(mask, +value, [=](unsigned lane) {
        return lane + delta <= (lane | (width - 1)) ? lane + delta : lane;
    });
}
template <class T>
auto __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) -> decltype(+value) {
    bits &= warpSize - 1;
    return cuda_host::shuffle(mask, +value, [=](unsigned lane) {
        return (lane ^ bits) <= (lane | (width - 1)) ? lane ^ bits : lane;
    });
}

// Before CUDA 9 there were no masks.
#define CUDA_HOST_UNMASKED(name)                                                                         \
    template <class T>                                                                                   \
    auto name(T value, int other, int width = warpSize, int line = __builtin_LINE())->decltype(+value) { \
        return name##_sync(__activemask(line), value, other, width);                                     \
    }
CUDA_HOST_UNMASKED(__shfl)
CUDA_HOST_UNMASKED(__shfl_up)
CUDA_HOST_UNMASKED(__shfl_down)
CUDA_HOST_UNMASKED(__shfl_xor)
#undef CUDA_HOST_UNMASKED
inline unsigned __ballot(int predicate, int line = __builtin_LINE()) {
    return __ballot_sync(__activemask(line), predicate);
}
inline int __any(int predicate, int line = __builtin_LINE()) { return __ballot(predicate, line) != 0; }
inline int __all(int predicate, int line = __builtin_LINE()) { return __ballot(!predicate, line) == 0; }

template <class T>
T __reduce_add_sync(unsigned mask, T value) {
    return cuda_host::reduce(mask, value, [](unsigned a, unsigned b) { return a + b; });
}
template <class T>
T __reduce_min_sync(unsigned mask, T value) {
    return cuda_host::reduce(mask, value, [](T a, T b) { return b < a ? b : a; });
}
template <class T>
T __reduce_max_sync(unsigned mask, T value) {
    return cuda_host::reduce(mask, value, [](T a, T b) { return b > a ? b : a; });
}
#define CUDA_HOST_REDUCE(name, sign)                                                            \
    inline unsigned name(unsigned mask, unsigned value) {                                       \
        return cuda_host::reduce(mask, value, [](unsigned a, unsigned b) { return a sign b; }); \
    }
CUDA_HOST_REDUCE(__reduce_and_sync, &)
CUDA_HOST_REDUCE(__reduce_or_sync, |)
CUDA_HOST_REDUCE(__reduce_xor_sync, ^)
#undef CUDA_HOST_REDUCE

inline void __nanosleep(unsigned) {}  // a GPU may wake at once, too

[[noreturn]] inline void __trap() { cuda_host::trap(); }

// In a kernel a failed assert ends the launch, not the program. The C library's macro calls this function.
#ifdef __GLIBC__
extern "C" void cuda_host_assert_fail(const char*, const char*, unsigned, const char*) noexcept
    __attribute__((noreturn));
#define __assert_fail cuda_host_assert_fail
#endif
// NOLINTEND(bugprone-reserved-identifier)
