// printf's "%lu", "%.3f" and "%.9g", to the last digit, in any locale and many times faster.
#pragma once

#include <cstddef>
#include <cstdint>

namespace lab {

// Room for any one number: the largest double has 309 digits.
constexpr size_t longest_number = 320;

// They write at `out` and return the end of what they wrote.
char* format_whole_number(char* out, uint64_t value);
char* format_three_decimals(char* out, double value);
char* format_nine_digits(char* out, float value);

}  // namespace lab
