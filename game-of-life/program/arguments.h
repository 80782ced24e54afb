// The command line as plain values.
#pragma once

#include <optional>
#include <string>

#include "board.h"
#include "common/cli/command_line.h"

namespace life {

struct Arguments {
    std::string input, output;
    std::optional<uint64_t> seed;
    int generations, every;
    Extent size;
    std::optional<Extent> grid, corner;
};

lab::Program describe();

// Touches no file, and throws a UsageError that names the argument.
Arguments parse(const lab::CommandLine& line);

}  // namespace life
