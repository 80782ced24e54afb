// The fields of a line, and how messages point at one. Every line here ends with LF, which stops all scans.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/base/errors.h"

namespace lab {

struct Field {
    std::string_view text;  // without its quotes and the blanks around it
    const char* next;       // where the next field starts, or nullptr after the last
};

// Reads the field at `at`. The separator ' ' stands for any run of spaces. A comment ends the line.
Field read_field(const char* at, char separator);

// Whether a field stands where a number was meant: NaN, #DIV/0!, 1,234.5 and the like.
bool is_failed_number(std::string_view field);

// Both count from 1, and a column is a field, as in a spreadsheet.
struct Place {
    size_t line, column;
};

// Text from a file, made fit for a message: in quotes, short, and without control characters.
std::string quoted_excerpt(std::string_view text);

// "FILE, line 3, column 2: found FOUND, expected EXPECTED"
RunError table_error(const std::string& file, Place place, const std::string& found,
                     const std::string& expected);

// The same for a field's text, with the likely cause where the text shows one.
RunError field_error(const std::string& file, Place place, std::string_view field,
                     const std::string& expected);

}  // namespace lab
