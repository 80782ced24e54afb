#include "common/files/number.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <string>

namespace lab {
namespace {

// A long double of 64 bits holds every mantissa of 19 digits and the powers of ten up to this one.
constexpr bool has_wide_type = std::numeric_limits<long double>::digits >= 64;
constexpr int exact_wide_powers = 27;

constexpr auto wide_powers = [] {
    std::array<long double, exact_wide_powers + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
    return powers;
}();

size_t significant_digits(std::string_view digits) {
    while (!digits.empty() && (digits[0] == '0' || !is_digit(digits[0]))) digits.remove_prefix(1);
    return std::count_if(digits.begin(), digits.end(), is_digit);
}

}  // namespace

template <class T>
T nearest_magnitude(std::string_view digits, uint64_t mantissa, int64_t exponent) {
    // This covers NumPy's "%.18e" and Python's repr. Rounding twice, to long double and then to T, can
    // only go wrong if the first result lies halfway between two T.
    if (has_wide_type && std::abs(exponent) <= exact_wide_powers && significant_digits(digits) <= 19) {
        const long double power = wide_powers[std::abs(exponent)];
        const long double wide = exponent < 0 ? mantissa / power : mantissa * power;
        const T rounded = T(wide);
        const long double mirrored = wide + (wide - rounded);
        const bool halfway = wide != rounded && T(mirrored) == mirrored;
        if (!halfway && std::isfinite(rounded)) return rounded;
    }

    // With the decimal mark gone, the locale has no say.
    std::string plain(digits);
    plain.erase(std::remove_if(plain.begin(), plain.end(), [](char c) { return !is_digit(c); }), plain.end());
    plain += 'e' + std::to_string(exponent);
    if constexpr (std::is_same_v<T, float>) {
        return std::strtof(plain.c_str(), nullptr);
    } else {
        return std::strtod(plain.c_str(), nullptr);
    }
}

template float nearest_magnitude(std::string_view, uint64_t, int64_t);
template double nearest_magnitude(std::string_view, uint64_t, int64_t);

}  // namespace lab
