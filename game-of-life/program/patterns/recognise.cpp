#include <algorithm>

#include "pattern.h"

namespace life {
namespace {

bool only(std::string_view line, const char* characters) {
    return line.find_first_not_of(characters) == line.npos;
}
bool any(std::string_view line, const char* characters) {
    return line.find_first_of(characters) != line.npos;
}
bool starts(std::string_view line, std::string_view start) { return line.substr(0, start.size()) == start; }

bool is_rle_header(std::string_view line) {
    const size_t next = line.find_first_not_of(" \t", 1);
    return (line[0] == 'x' || line[0] == 'X') && next != line.npos && line[next] == '=';
}

// RLE may lack its header, and be broken anywhere. So a line of digits or of o's settles nothing yet.
bool is_bare_rle(std::string_view line) {
    const std::string_view runs = line.substr(0, line.find('!'));
    return only(runs, "0123456789bo$ \t") &&
           (runs.size() < line.size() || any(runs, "b$") || (any(runs, "o") && any(runs, "0123456789")));
}

}  // namespace

std::optional<PatternFormat> recognise_pattern(std::string_view head) {
    bool saw_count = false, saw_o = false, saw_remark = false;
    while (!head.empty()) {
        std::string_view line = head.substr(0, head.find('\n'));
        head.remove_prefix(std::min(line.size() + 1, head.size()));
        line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));

        if (starts(line, "#Life 1.05")) return PatternFormat::picture;
        if (starts(line, "#Life 1.06")) return PatternFormat::life_106;
        // Its cells stand in # lines, so it would pass for an empty list. The reader refuses it by name.
        if (starts(line, "#MCell ")) return PatternFormat::rle;
        if (line.empty() || line[0] == '#') continue;
        if (line[0] == '!' && !saw_o) {
            saw_remark = true;
        } else if (is_rle_header(line) || is_bare_rle(line) || (saw_count && only(line, "o \t"))) {
            return PatternFormat::rle;
        } else if (only(line, "0123456789 \t")) {
            saw_count = true;
        } else if (only(line, "o \t")) {
            saw_o = true;
        } else if (!saw_count && (saw_remark ? !any(line, "0123456789") : only(line, ".Oo* \t"))) {
            return PatternFormat::picture;
        } else {
            return std::nullopt;
        }
    }
    return saw_o || (saw_remark && !saw_count) ? std::optional(PatternFormat::picture) : std::nullopt;
}

}  // namespace life
