// Single arguments as values. Each function throws a UsageError that names the argument.
#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/device/launch.h"

namespace lab {

// Digits only, however many.
bool is_whole_number(const std::string& word);

int parse_int(const std::string& name, const std::string& word, int least, int most = INT_MAX);

uint64_t parse_seed(const std::string& name, const std::string& word);

// The seed of an INPUT of the form `random:SEED`, or nothing for any other INPUT.
std::optional<uint64_t> parse_random_input(const std::string& word);

// gridSizeX and gridSizeY, within CUDA's limits.
Extent parse_grid(const std::string& x, const std::string& y);

// The place of `word` among `choices`.
size_t parse_choice(const std::string& name, const std::string& word,
                    const std::vector<std::string>& choices);

// "a, b or c".
std::string list_choices(const std::vector<std::string>& choices);

}  // namespace lab
