// The functions of include/cuda_host/maths.h. They work in long double, and round once at the end.
#include <cfenv>
#include <cmath>

#include <cuda_host/maths.h>

namespace cuda_host {
namespace maths {

using Wide = long double;
constexpr Wide pi = 3.14159265358979323846264338327950288L;
constexpr int newton_steps = 8;

// Whole turns come off exactly, and so sinpi(1) is 0.
Wide sinpi(Wide x) {
    const Wide turn = std::remainder(x, 2.0L), size = std::fabs(turn);
    const Wide sine = std::sin(pi * std::fmin(size, 1 - size));
    return std::copysign(sine, sine == 0 ? x : turn);
}
Wide cospi(Wide x) { return std::sin(pi * (0.5L - std::fabs(std::remainder(x, 2.0L)))); }
Wide rcbrt(Wide x) { return 1 / std::cbrt(x); }

// Beyond 50, erfc comes close to the smallest long double, and its asymptotic series is exact enough.
Wide erfcx(Wide x) {
    if (!(x > 50)) return std::exp(x * x) * std::erfc(x);
    Wide sum = 1, term = 1;
    for (int k = 1; k < 8; ++k) sum += term *= -(2 * k - 1) / (2 * x * x);
    return sum / (x * std::sqrt(pi));
}

// For |y| up to a half.
Wide central_erfinv(Wide y) {
    Wide x = y;
    for (int i = 0; i < newton_steps && y != 0; ++i)
        x -= (std::erf(x) - y) * std::sqrt(pi) / 2 * std::exp(x * x);
    return x;
}

// In the tail, Newton's method works on the logarithm, which is nearly a parabola.
Wide erfcinv(Wide y) {
    if (y > 1.5L) return -erfcinv(2 - y);
    if (y >= 0.5L) return central_erfinv(1 - y);
    Wide x = std::sqrt(-std::log(y));
    for (int i = 0; i < newton_steps && y > 0; ++i)
        x += std::log(std::erfc(x) / y) * std::sqrt(pi) / 2 * erfcx(x);
    return x;
}

Wide erfinv(Wide y) {
    return std::fabs(y) <= 0.5L ? central_erfinv(y) : std::copysign(erfcinv(1 - std::fabs(y)), y);
}
Wide normcdf(Wide x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }
Wide normcdfinv(Wide p) { return -std::sqrt(2.0L) * erfcinv(2 * p); }

// The power series has terms of one sign, so nothing cancels. Beyond 1000 no double holds the result.
Wide bessel_i(int order, Wide x) {
    if (std::fabs(x) > 1000) return order == 0 ? HUGE_VALL : x * HUGE_VALL;
    Wide term = order == 0 ? 1 : x / 2, sum = term;
    for (int k = 1; std::fabs(term) > 1e-20L * std::fabs(sum); ++k)
        sum += term *= x * x / (4 * k * (k + order));
    return sum;
}
Wide cyl_bessel_i0(Wide x) { return bessel_i(0, x); }
Wide cyl_bessel_i1(Wide x) { return bessel_i(1, x); }

// What `compute` reads is volatile, and so is its result, or the compiler would move it out of the mode.
template <class Compute>
auto in_mode(Rounding rounding, Compute compute) {
    constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    const int before = std::fegetround();
    std::fesetround(modes[int(rounding)]);
    const volatile auto result = compute();
    std::fesetround(before);
    return result;
}

}  // namespace maths

template <class T>
T directed(Rounding rounding, Operation operation, T a, T b, T c) {
    const volatile T first = a;
    return maths::in_mode(rounding, [&]() -> T {
        switch (operation) {
            case Operation::add: return first + b;
            case Operation::multiply: return first * b;
            case Operation::divide: return first / b;
            case Operation::root: return std::sqrt(first);
            default: return std::fma(first, b, c);
        }
    });
}
template float directed(Rounding, Operation, float, float, float);
template double directed(Rounding, Operation, double, double, double);

// A long double holds each of these types exactly.
template <class To, class From>
To converted(Rounding rounding, From value) {
    const volatile maths::Wide exact = value;
    return maths::in_mode(rounding, [&] { return To(exact); });
}
template float converted(Rounding, int);
template float converted(Rounding, unsigned);
template float converted(Rounding, long long);
template float converted(Rounding, unsigned long long);
template float converted(Rounding, double);
template double converted(Rounding, long long);
template double converted(Rounding, unsigned long long);

}  // namespace cuda_host

// Weak, since a program may have its own.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE(name)                                                                                      \
    extern "C" [[gnu::weak]] double name(double x) noexcept { return double(cuda_host::maths::name(x)); } \
    extern "C" [[gnu::weak]] float name##f(float x) noexcept { return float(cuda_host::maths::name(x)); }
DEFINE(sinpi)
DEFINE(cospi)
DEFINE(rcbrt)
DEFINE(erfinv)
DEFINE(erfcinv)
DEFINE(erfcx)
DEFINE(normcdf)
DEFINE(normcdfinv)
DEFINE(cyl_bessel_i0)
DEFINE(cyl_bessel_i1)
#undef DEFINE
// NOLINTEND(bugprone-macro-parentheses)
