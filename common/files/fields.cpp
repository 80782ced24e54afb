#include "common/files/fields.h"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "common/files/number.h"

namespace lab {
namespace {

// The length of the blank at `at`, or 0.
size_t blank_length(const char* at, char separator) {
    if (*at == ' ' || *at == '\t') return *at == '\t' && separator == '\t' ? 0 : 1;
    if (int8_t(*at) >= 0)
        return *at == '\f' || *at == '\x1A' ? 1 : 0;  // Windows' `copy` ends a file with Ctrl-Z
    // No-break, figure, thin, zero-width, narrow and ideographic spaces, and the byte order mark that
    // joining two files leaves in the middle.
    for (const std::string_view blank :
         {"\u00A0", "\u2007", "\u2009", "\u200B", "\u202F", "\u3000", "\uFEFF"}) {
        if (std::mismatch(blank.begin(), blank.end(), at).first == blank.end()) return blank.size();
    }
    return 0;
}

const char* skip_blanks(const char* at, char separator) {
    while (const size_t length = blank_length(at, separator)) at += length;
    return at;
}

// A no-break space does not separate: between digits it groups thousands.
bool separates(char c, char separator) { return c == separator || (separator == ' ' && c == '\t'); }

// The text from `at` up to a separator, the line's end or a '#' that follows a blank.
Field read_bare(const char* at, char separator) {
    const char* const first = at;
    const char* end = at;
    while (*at != '\n' && !separates(*at, separator) && !(*at == '#' && at != end)) {
        const size_t blank = blank_length(at, separator);
        at += std::max<size_t>(blank, 1);
        if (blank == 0) end = at;
    }
    return {std::string_view(first, end - first), separates(*at, separator) ? at + 1 : nullptr};
}

// Changes nothing unless the quote at `at` is closed at the end of its field.
bool read_quoted(const char* at, char separator, Field& field) {
    const char* const first = skip_blanks(at + 1, ' ');
    const char* end = first;
    for (at = first; *at != '"' || at[1] == '"';) {
        if (*at == '\n') return false;
        const size_t blank = blank_length(at, ' ');
        at += *at == '"' ? 2 : std::max<size_t>(blank, 1);
        if (blank == 0) end = at;
    }
    const Field after = read_bare(at + 1, separator);
    if (after.text.empty()) field = {std::string_view(first, end - first), after.next};
    return after.text.empty();
}

bool is_one_of(std::string_view field, std::initializer_list<std::string_view> words) {
    const auto same = [](char c, char lower) { return (c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) == lower; };
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
        return std::equal(field.begin(), field.end(), word.begin(), word.end(), same);
    });
}

// '#' and then a word without small letters, which is how spreadsheets show errors in every language.
bool is_hash_and_capitals(std::string_view field) {
    const auto rules_out = [](char c) { return c == ' ' || (c >= 'a' && c <= 'z'); };
    return field.size() > 2 && field[0] == '#' && std::none_of(field.begin(), field.end(), rules_out);
}

bool is_sheet_error(std::string_view field) {
    return (is_hash_and_capitals(field) && (field.back() == '!' || field.back() == '?')) ||
           is_one_of(field, {"#n/a", "#nv", "#n/d", "#n/b", "#i/t", "#\u041D/\u0414", "#getting_data"});
}

bool is_comment(const Field& field, char separator) {
    if (field.text.substr(0, 3) == "```") return true;  // the fence around a table copied from Markdown
    if (field.text.empty() || field.text[0] != '#' || is_sheet_error(field.text)) return false;
    // "####,5" is a row with a bad cell, and "#4,5" is a row that was commented out.
    if (separator == ' ' || !field.next || !is_hash_and_capitals(field.text)) return true;
    const char* const next = skip_blanks(field.next, separator);
    const bool has_neighbour = scan_decimal(next, false).end || (next[0] == '#' && next[1] == '#');
    return !has_neighbour || std::any_of(field.text.begin(), field.text.end(), is_digit);
}

// Digits in groups of three, as in 1,234.5 or 1 234 or 1'234.
bool has_thousands(std::string_view field) {
    if (field.empty()) return false;
    bool negative = false;
    const char* at = skip_sign(field.data(), negative);
    const char* const end = field.data() + field.size();
    size_t groups = 0;
    for (; at < end; ++groups) {
        const char* const after = std::find_if_not(at, end, is_digit);
        const auto length = after - at;
        const bool fits =
            groups == 0 ? length <= 3 && *at != '0' : length == 3 || (groups > 1 && after == end);
        if (length == 0 || !fits) return false;
        if (after == end) return groups > 0;
        at = after + (*after == '.' || *after == ',' || *after == '\'' ? 1 : blank_length(after, ' '));
    }
    return false;
}

// 1/9, or a row of such that no separator was found for. A date has a second slash.
bool is_fraction(std::string_view field) {
    const size_t slash = field.find('/');
    if (slash == field.npos || field.find_first_not_of("0123456789+-./; \t") != field.npos) return false;
    const size_t after = field.find_first_not_of("0123456789", slash + 1);
    return scan_decimal(field.data(), false).end && (after == field.npos || field[after] != '/');
}

bool is_not_finite(std::string_view field) {
    if (!field.empty() && (field[0] == '-' || field[0] == '+')) field.remove_prefix(1);
    return is_one_of(field, {"nan", "inf", "infinity", "\u221E"});
}

}  // namespace

Field read_field(const char* at, char separator) {
    at = skip_blanks(at, separator);
    Field field{};
    if (*at != '"' || !read_quoted(at, separator, field)) field = read_bare(at, separator);
    return is_comment(field, separator) ? Field{} : field;
}

bool is_failed_number(std::string_view field) {
    return is_not_finite(field) || is_sheet_error(field) || is_one_of(field, {"na", "n/a"}) ||
           field.substr(0, 3) == "###" || has_thousands(field) || is_fraction(field);
}

std::string quoted_excerpt(std::string_view text) {
    size_t length = std::min<size_t>(text.size(), 40);
    while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;
    std::string excerpt = "\"";
    for (size_t i = 0; i < length; ++i) {
        const uint8_t byte = text[i];
        const bool is_wide_control = byte == 0xC2 && i + 1 < length && uint8_t(text[i + 1]) < 0xA0;
        if (byte == '\t') {
            excerpt += "\\t";
        } else {
            excerpt += byte < ' ' || byte == 0x7F || is_wide_control ? '?' : text[i];
        }
        if (is_wide_control) ++i;
    }
    return excerpt + (length < text.size() ? "...\"" : "\"");
}

RunError table_error(const std::string& file, Place place, const std::string& found,
                     const std::string& expected) {
    return RunError(text(file, ", line ", place.line, ", column ", place.column, ": found ", found,
                         ", expected ", expected));
}

RunError field_error(const std::string& file, Place place, std::string_view field,
                     const std::string& expected) {
    if (field.empty()) return table_error(file, place, "an empty cell", expected);
    const bool is_number = scan_field(field).end != nullptr;
    const char* cause = "";
    if (is_not_finite(field)) {
        cause = " (NaN and infinity are not allowed)";
    } else if (is_sheet_error(field)) {
        cause = " (a formula in the spreadsheet failed)";
    } else if (!is_number && has_thousands(field)) {
        cause = " (thousands separators are not read)";
    } else if (is_fraction(field)) {
        cause = " (write a fraction with decimals, as 0.25 for 1/4)";
    } else if (field.substr(0, 2) == "\xEF\xBC") {
        cause = " (type it in ordinary digits, not full-width ones)";
    } else if (is_digit(field[0]) ? field.back() == '-' : field[0] == '(' && field.back() == ')') {
        cause = " (without brackets, and with any minus sign in front)";
    } else if (!is_number && is_digit(field[0]) && field.find_first_of(",;\t") != std::string_view::npos) {
        cause = " (a file has one separator throughout)";
    }
    return table_error(file, place, quoted_excerpt(field), expected + cause);
}

}  // namespace lab
