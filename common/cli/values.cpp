#include "common/cli/values.h"

#include <algorithm>
#include <charconv>

#include "common/base/errors.h"

namespace lab {
namespace {

template <class Number>
Number parse_number(const std::string& name, const std::string& word, Number least, Number most) {
    Number number = 0;
    const char* end = word.data() + word.size();
    const auto [stop, error] = std::from_chars(word.data(), end, number);
    if (error != std::errc() || stop != end || number < least || number > most) {
        throw UsageError(
            text(name, " must be a whole number from ", least, " to ", most, ", not '", word, "'"));
    }
    return number;
}

}  // namespace

bool is_whole_number(const std::string& word) {
    return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

int parse_int(const std::string& name, const std::string& word, int least, int most) {
    return parse_number(name, word, least, most);
}

uint64_t parse_seed(const std::string& name, const std::string& word) {
    return parse_number<uint64_t>(name, word, 0, UINT64_MAX);
}

std::optional<uint64_t> parse_random_input(const std::string& word) {
    const std::string prefix = "random:";
    if (word.rfind(prefix, 0) != 0) return std::nullopt;
    return parse_seed("the SEED in random:SEED", word.substr(prefix.size()));
}

Extent parse_grid(const std::string& x, const std::string& y) {
    return {parse_int("gridSizeX", x, 1, max_grid_x), parse_int("gridSizeY", y, 1, max_grid_y)};
}

size_t parse_choice(const std::string& name, const std::string& word,
                    const std::vector<std::string>& choices) {
    const auto found = std::find(choices.begin(), choices.end(), word);
    if (found == choices.end()) {
        throw UsageError(text(name, " must be ", list_choices(choices), ", not '", word, "'"));
    }
    return size_t(found - choices.begin());
}

std::string list_choices(const std::vector<std::string>& choices) {
    std::string list;
    for (size_t i = 0; i < choices.size(); i++) {
        if (i > 0) list += i + 1 < choices.size() ? ", " : " or ";
        list += choices[i];
    }
    return list;
}

}  // namespace lab
