// Decimal text to the nearest float or double, in any locale. GCC 9's from_chars cannot do it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace lab {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// A number as written: -12.50e3 has the digits "12.50", the mantissa 1250 and the exponent 1.
struct Decimal {
    const char* end = nullptr;  // just after the number, or nullptr if there is none
    std::string_view digits;
    size_t fraction_digits = 0;
    uint64_t mantissa = 0;  // wraps beyond 19 significant digits
    int64_t exponent = 0;
    char mark = 0;  // '.', ',' or none
    bool negative = false;
};

// Steps over + or -, and over the minus sign and the dash that word processors put for it.
inline const char* skip_sign(const char* at, bool& negative) {
    negative = *at == '-';
    if (negative || *at == '+') return at + 1;
    negative =
        at[0] == '\xE2' && ((at[1] == '\x88' && at[2] == '\x92') || (at[1] == '\x80' && at[2] == '\x93'));
    return negative ? at + 3 : at;
}

// Reads the number that starts at `at`, in a line that ends with LF.
inline Decimal scan_decimal(const char* at, bool comma_is_mark) {
    Decimal number;
    at = skip_sign(at, number.negative);
    const char* const first = at;
    for (; is_digit(*at); ++at) number.mantissa = number.mantissa * 10 + (*at - '0');
    if (*at == '.' || (comma_is_mark && *at == ',' && is_digit(at[1]))) {
        number.mark = *at++;
        const char* const fraction = at;
        for (; is_digit(*at); ++at) number.mantissa = number.mantissa * 10 + (*at - '0');
        number.fraction_digits = at - fraction;
    }
    number.digits = std::string_view(first, at - first);
    if (number.digits.size() == (number.mark ? 1 : 0)) return number;

    if (*at == 'e' || *at == 'E') {
        bool negative = false;
        at = skip_sign(at + 1, negative);
        if (!is_digit(*at)) return number;
        constexpr int64_t beyond_any_range = 1'000'000'000;
        for (; is_digit(*at); ++at) {
            if (number.exponent < beyond_any_range) number.exponent = number.exponent * 10 + (*at - '0');
        }
        if (negative) number.exponent = -number.exponent;
    }
    number.exponent -= int64_t(number.fraction_digits);
    number.end = at;
    return number;
}

// The same for a whole field of such a line: `end` is nullptr unless all of it is one number.
inline Decimal scan_field(std::string_view field) {
    if (field.empty()) return {};
    // A comma that follows the field is a separator.
    Decimal number = scan_decimal(field.data(), field.find(',') != std::string_view::npos);
    if (number.end != field.data() + field.size()) number.end = nullptr;
    return number;
}

// nearest() without the sign, for many digits or a large exponent.
template <class T>
T nearest_magnitude(std::string_view digits, uint64_t mantissa, int64_t exponent);

// The T nearest to the number, or an infinity if it is too large.
template <class T>
inline T nearest(const Decimal& number) {
    static constexpr double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    constexpr int exact_powers = std::is_same_v<T, float> ? 10 : 22;
    constexpr uint64_t exact_mantissas = uint64_t(1) << (std::is_same_v<T, float> ? 24 : 53);

    // With both factors exact in T, the one operation rounds correctly (Clinger, 1990).
    T magnitude;
    if (number.digits.size() > 19 || number.mantissa > exact_mantissas || number.exponent > exact_powers ||
        number.exponent < -exact_powers) {
        magnitude = nearest_magnitude<T>(number.digits, number.mantissa, number.exponent);
    } else if (number.exponent < 0) {
        magnitude = T(int64_t(number.mantissa)) / T(powers[-number.exponent]);
    } else {
        magnitude = T(int64_t(number.mantissa)) * T(powers[number.exponent]);
    }
    return number.negative ? -magnitude : magnitude;
}

}  // namespace lab
