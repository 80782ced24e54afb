// The few device functions that cannot be inline.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>

#include <cuda_fp16.h>

#include "executor/runtime/scheduler.h"

namespace cuda_host {

__thread uint64_t clock_readings;

#ifdef __x86_64__
// False until static initialisation reaches it, which only costs time.
extern const bool cpu_has_fma = (__builtin_cpu_init(), __builtin_cpu_supports("fma"));

float library_fma(float a, float b, float c) { return std::fma(a, b, c); }
double library_fma(double a, double b, double c) { return std::fma(a, b, c); }
#endif

// An update, because ThreadSanitizer follows no fence. Only on x86-64 is an update a whole fence as well.
void fence(bool only_for_block) {
    static std::atomic<unsigned> fences{0};
    if (only_for_block) return;
    ++fences;
#ifndef __x86_64__
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

// A half is a sign bit, 5 bits of exponent and 10 of fraction. Positive halves are in the order of their
// bits, so a fraction that rounds up carries into the exponent.
unsigned short half_bits(double value, Rounding rounding) {
    constexpr unsigned infinity = 0x7c00;
    if (std::isnan(value)) return 0x7fff;
    const unsigned sign = std::signbit(value) ? 0x8000 : 0;
    if (std::isinf(value)) return sign | infinity;
    const double size = std::min(std::fabs(value), 65535.0);
    const int exponent = std::max(int(same_bits<uint64_t>(size) >> 52) - 1023, -14);
    const double steps = size * (1 << (15 - exponent)) / 32;  // of the last place: size / 2^(exponent - 10)
    const bool away = rounding == (sign ? Rounding::rd : Rounding::ru);
    const double whole = rounding == Rounding::rn ? std::rint(steps)
                         : away                   ? std::ceil(steps)
                                                  : std::floor(steps);
    return sign | (((exponent + 14) << 10) + unsigned(whole));
}

float half_value(unsigned short bits) {
    const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 0
                           ? float(fraction) * 0x1p-24f
                           : same_bits<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
    return bits & 0x8000 ? -size : size;
}

}  // namespace cuda_host

// Nanoseconds, which are the cycles of the clock that the device reports.
long long clock64() {
    ++cuda_host::clock_readings;
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}
