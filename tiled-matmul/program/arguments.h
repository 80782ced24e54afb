// The command line as plain values.
#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.h"
#include "engines.h"

namespace matmul {

// Far beyond any memory, and small enough that a padded side fits an int.
constexpr int largest_n = 1000000;

struct Arguments {
    std::string engine;
    std::optional<int> n;  // without it, the size of the files
    int tile;
    std::optional<std::string> a, b, output;
    LoopOrder baseline;
    bool verify, table, shapes;
};

int parse_tile(const std::string& name, const std::string& word);

lab::Program describe();

// Touches no file, and throws a UsageError that names the argument.
Arguments parse(const lab::CommandLine& line);

}  // namespace matmul
