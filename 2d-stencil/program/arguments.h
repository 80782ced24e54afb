// The command line as plain values.
#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.h"
#include "common/files/table.h"
#include "plate.h"

namespace stencil {

struct Arguments {
    std::string input, output;
    std::optional<uint64_t> seed;
    int steps, every;
    Extent size, grid;

    bool reads_a_file() const { return !seed && input != "sample"; }
    lab::Shape shape() const { return {size_t(size.y), size_t(size.x)}; }
};

lab::Program describe();

// Touches no file, and throws a UsageError that names the argument.
Arguments parse(const lab::CommandLine& line);

}  // namespace stencil
