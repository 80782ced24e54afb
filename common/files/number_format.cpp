#include "common/files/number_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace lab {
namespace {

// "000" to "999", four bytes apart.
constexpr auto triples = [] {
    std::array<char, 4 * 1000> digits{};
    for (int i = 0; i < 1000; ++i) {
        digits[4 * i] = char('0' + i / 100);
        digits[4 * i + 1] = char('0' + i / 10 % 10);
        digits[4 * i + 2] = char('0' + i % 10);
    }
    return digits;
}();

char* put_triple(char* out, uint64_t value) { return std::copy_n(&triples[4 * value], 3, out); }

// Without leading zeros, and without branches on the length, which are hard to predict.
char* put_up_to_three(char* out, uint64_t value) {
    const int zeros = (value < 100) + (value < 10);
    std::memcpy(out, &triples[4 * value + zeros], 4);
    return out + 3 - zeros;
}

// A float's magnitude as digits * 10^(exponent - 8), with exactly nine digits.
struct NineDigits {
    uint32_t digits;
    int exponent;
};

NineDigits ask_printf(double magnitude) {
    char printed[32];
    std::snprintf(printed, sizeof printed, "%.8e", magnitude);
    uint32_t digits = 0;
    const char* at = printed;
    for (; *at != 'e'; ++at) {
        if (*at >= '0' && *at <= '9') digits = digits * 10 + (*at - '0');
    }
    return {digits, int(std::strtol(at + 1, nullptr, 10))};
}

NineDigits round_to_nine_digits(double magnitude) {
    constexpr int lowest_power = -32;
    static const auto powers = [] {
        std::array<double, 88> table{};
        for (int i = 0; i < int(table.size()); ++i) table[i] = std::pow(10.0, i + lowest_power);
        return table;
    }();

    // 1233 / 4096 is log10(2), so this is the decimal exponent or one less.
    int exponent = (std::ilogb(magnitude) * 1233) >> 12;
    if (magnitude * powers[8 - exponent - lowest_power] >= 1e9) ++exponent;
    const int power = 8 - exponent;
    const double scaled = magnitude * powers[power - lowest_power];
    auto digits = uint32_t(scaled);
    const double beyond_half = scaled - digits - 0.5;

    // 24 bits times 5^12 fit a double. Other products are off by under 1e-6, which matters only near a tie.
    const bool is_exact = power >= 0 && power <= 12;
    if (!is_exact && std::abs(beyond_half) < 1e-5) return ask_printf(magnitude);
    digits += beyond_half > 0 || (beyond_half == 0 && digits % 2 == 1);
    return digits == 1'000'000'000 ? NineDigits{100'000'000, exponent + 1} : NineDigits{digits, exponent};
}

}  // namespace

char* format_whole_number(char* out, uint64_t value) {
    if (value < 1000) return put_up_to_three(out, value);
    if (value < 1'000'000) return put_triple(put_up_to_three(out, value / 1000), value % 1000);
    return std::to_chars(out, out + 20, value).ptr;
}

char* format_three_decimals(char* out, double value) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    const int shift = 1075 - int(bits >> 52 & 0x7FF);  // |value| = mantissa / 2^shift
    if (shift <= 0) {                                  // a whole number from 2^52 up, an infinity or NaN
        out += std::snprintf(out, longest_number, "%.0f", value);
        return std::isfinite(value) ? std::copy_n(".000", 4, out) : out;
    }

    // 53 bits times 1000 fit in 63, so the rounding (half to even) is exact.
    uint64_t thousandths = 0;
    if (shift < 64) {
        constexpr uint64_t leading_one = uint64_t(1) << 52;
        const uint64_t scaled = (leading_one | (bits & (leading_one - 1))) * 1000;
        const uint64_t half = uint64_t(1) << (shift - 1);
        thousandths = (scaled + half - 1 + (scaled >> shift & 1)) >> shift;
    }
    *out = '-';
    out += bits >> 63;
    out = format_whole_number(out, thousandths / 1000);
    *out++ = '.';
    return put_triple(out, thousandths % 1000);
}

char* format_nine_digits(char* out, float value) {
    if (std::signbit(value)) *out++ = '-';
    if (!std::isfinite(value)) return std::copy_n(std::isnan(value) ? "nan" : "inf", 3, out);
    if (value == 0) return std::copy_n("0", 1, out);

    const auto [number, exponent] = round_to_nine_digits(std::abs(double(value)));
    char digits[9];
    put_triple(put_triple(put_triple(digits, number / 1'000'000), number / 1000 % 1000), number % 1000);
    int length = 9;
    while (length > 1 && digits[length - 1] == '0') --length;

    const bool is_scientific = exponent < -4 || exponent >= 9;
    if (!is_scientific && exponent < 0)
        return std::copy_n(digits, length, std::copy_n("0.000", 1 - exponent, out));
    const int before_point = is_scientific ? 1 : exponent + 1;
    out = std::copy_n(digits, before_point, out);
    if (length > before_point) {
        *out++ = '.';
        out = std::copy(digits + before_point, digits + length, out);
    }
    if (!is_scientific) return out;
    out = std::copy_n(exponent < 0 ? "e-" : "e+", 2, out);
    return std::copy_n(&triples[4 * std::abs(exponent) + 1], 2, out);
}

}  // namespace lab
