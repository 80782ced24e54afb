#include "common/files/dialect.h"

#include <algorithm>
#include <array>
#include <optional>

#include "common/files/fields.h"
#include "common/files/number.h"

namespace lab {
namespace {

constexpr std::array<char, 5> separators = {'\t', ';', '|', ',', ' '};  // the first that fits wins
constexpr size_t most_titles = 100;                                     // more is prose
constexpr size_t sample_lines = most_titles + 50;
constexpr size_t sample_fields = 32;

using Fields = std::vector<std::string_view>;

// The line at `offset`, without the LF that follows it.
std::string_view line_at(std::string_view head, size_t offset) {
    return head.substr(offset, head.find('\n', offset) - offset);
}

// The line's fields, up to the last that is not empty.
Fields split(std::string_view line, char separator, size_t most = std::string_view::npos) {
    Fields fields;
    for (const char* at = line.data(); at && fields.size() < most;) {
        const Field field = read_field(at, separator);
        fields.push_back(field.text);
        at = field.next;
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
}

bool is_number(std::string_view field) { return scan_field(field).end != nullptr; }

// The index of the first separator that makes the line two or more numbers and nothing else.
std::optional<size_t> fitting_separator(std::string_view line) {
    for (size_t i = 0; i < separators.size(); ++i) {
        if (line.find(separators[i]) == std::string_view::npos) continue;
        Fields fields = split(line, separators[i], sample_fields);
        fields.erase(std::remove(fields.begin(), fields.end(), std::string_view()), fields.end());
        if (fields.size() >= 2 && std::all_of(fields.begin(), fields.end(), is_number)) return i;
    }
    return std::nullopt;
}

// Rows of numbers vote, so neither a title's punctuation nor one mistyped row decides.
char choose_separator(std::string_view head) {
    Fields lines;
    for (size_t offset = 0; offset < head.size() && lines.size() < sample_lines;) {
        const std::string_view line = line_at(head, offset);
        if (line.find_first_not_of(",; \t") != std::string_view::npos && line[0] != '#')
            lines.push_back(line);
        offset += line.size() + 1;
    }
    std::array<int, separators.size()> votes{};
    for (const std::string_view line : lines) {
        if (const auto fitting = fitting_separator(line)) ++votes[*fitting];
    }
    const auto winner = std::max_element(votes.begin(), votes.end());
    if (*winner > 0) return separators[winner - votes.begin()];

    // One column, labelled rows, or a fault in every row: take what sets any number apart.
    for (const char separator : separators) {
        for (const std::string_view line : lines) {
            if (line.find(separator) == std::string_view::npos) continue;
            const bool may_be_prose = separator == ' ' && line[0] != '"';
            const Fields fields = split(line, separator, may_be_prose ? 1 : sample_fields);
            if (std::any_of(fields.begin(), fields.end(), is_number)) return separator;
        }
    }
    return ',';
}

// Excel's "sep=;" line.
std::optional<char> declared_separator(std::string_view line) {
    if (!line.empty() && line[0] == '"') line.remove_prefix(1);
    const std::string_view key = line.substr(0, 4);
    if (line.size() < 5 || (key != "sep=" && key != "SEP=" && key != "Sep=")) return std::nullopt;
    if (line.substr(4, 2) == "\\t") return '\t';
    if (std::string_view(",;\t |:").find(line[4]) == std::string_view::npos) return std::nullopt;
    return line[4];
}

// What pandas and R put above an index.
bool is_corner(std::string_view field) { return field.empty() || field == "Unnamed: 0"; }

// Whether the line's fields are 0, 1, 2 and so on, after `corner` fields that head an index.
bool counts_up(std::string_view line, char separator, size_t corner) {
    for (const size_t most : {sample_fields, std::string_view::npos}) {  // most rows fail on the sample
        const Fields fields = split(line, separator, most);
        if (fields.size() <= corner) return false;
        for (size_t i = 0; i < fields.size(); ++i) {
            if (i < corner ? !is_corner(fields[i]) : fields[i] != std::to_string(i - corner)) return false;
        }
    }
    return true;
}

bool holds_data(std::string_view line, char separator) {
    for (const char* at = line.data(); at;) {
        const Field field = read_field(at, separator);
        if (is_number(field.text) || is_failed_number(field.text)) return true;
        at = field.next;
    }
    return fitting_separator(line).has_value();  // a row with the wrong separator is no title
}

bool is_empty(std::string_view line, char separator) {
    for (const char* at = line.data(); at;) {
        const Field field = read_field(at, separator);
        if (!field.text.empty()) return line.find_first_not_of(",; \t") == std::string_view::npos;
        at = field.next;
    }
    return true;
}

// Whether a header names every column but the first: ,a,b over 0,5,7 or, from R, "a" "b" over "1" 5 7.
bool heads_index(std::string_view header, std::string_view row, char separator) {
    const Fields names = split(header, separator), values = split(row, separator);
    if (names.empty() || std::count(names.begin() + 1, names.end(), std::string_view()) > 0) return false;
    if (is_corner(names[0])) return names.size() == values.size();
    if (names.size() + 1 != values.size()) return false;

    // A title may have as many words, so it takes R's own names, or its quotes around all but the values.
    const bool has_label = row[0] == '"' && values[0].find(',') == std::string_view::npos;
    return names[0] == "V1" || (header[0] == '"' && has_label && row.back() != '"');
}

// What pandas writes for a board with no live cell. Any other text with no data under it is prose.
bool heads_empty_board(std::string_view line) {
    std::string letters;
    for (const char c : line) {
        if (std::string_view(",; \t\"").find(c) == std::string_view::npos) letters += c;
    }
    return letters == "xy" || letters == "XY" || line == ",0,1";
}

struct Line {
    std::string_view text;
    size_t number;
};

std::string skipped_note(const std::string& file, const std::vector<Line>& titles, bool index_column) {
    const std::string more = titles.size() == 1 ? "" : text(" and ", titles.size() - 1, " more");
    return text(file, ": skipped line ", titles[0].number, " (", quoted_excerpt(titles[0].text), ")", more,
                " as a title or header", index_column ? ", and the first column as an index" : "");
}

}  // namespace

Layout settle_layout(const std::string& file, std::string_view head, bool is_whole_file) {
    Layout layout;
    char& separator = layout.dialect.separator;
    separator = choose_separator(head);

    std::vector<Line> titles;
    std::optional<std::string_view> first_row;
    bool has_numbered_header = false;
    while (layout.data_offset < head.size() && titles.size() <= most_titles) {
        const std::string_view line = line_at(head, layout.data_offset);
        const size_t after = layout.data_offset + line.size() + 1;
        if (const auto declared = declared_separator(line)) {
            separator = *declared;
        } else if (!is_empty(line, separator)) {
            // ",0,1" is pandas' header, unless the row below lacks its first cell too.
            const bool is_numbered_header =
                !has_numbered_header && counts_up(line, separator, 1) &&
                (after == head.size() || is_empty(line_at(head, after), separator) ||
                 !read_field(&head[after], separator).text.empty());
            if (!is_numbered_header && holds_data(line, separator)) {
                first_row = line;
                break;
            }
            has_numbered_header = has_numbered_header || is_numbered_header;
            titles.push_back({line, layout.data_line});
        }
        layout.data_offset = after;
        ++layout.data_line;
    }

    if (first_row) {
        layout.dialect.index_column =
            has_numbered_header ||
            (!titles.empty() && heads_index(titles.back().text, *first_row, separator));
        layout.first_row_counts = !layout.dialect.index_column && counts_up(*first_row, separator, 0);
    } else if (!titles.empty() && !(titles.size() == 1 && heads_empty_board(titles[0].text))) {
        throw table_error(file, {titles[0].number, 1}, quoted_excerpt(titles[0].text),
                          "a table of numbers, here or below");
    } else if (!is_whole_file) {
        throw table_error(file, {1, 1}, text(head.size() >> 20, " MB without a number"),
                          "a table of numbers");
    }
    if (!titles.empty()) layout.notes.push_back(skipped_note(file, titles, layout.dialect.index_column));
    return layout;
}

}  // namespace lab
