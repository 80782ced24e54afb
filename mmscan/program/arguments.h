// The command line as plain values.
#pragma once

#include <optional>
#include <string>

#include "common/cli/command_line.h"
#include "engines.h"

namespace mmscan {

struct Arguments {
    Size size;
    CourseShape shape;
    std::optional<std::string> input, output;
    std::optional<uint64_t> seed;
    std::optional<double> device_memory;
    bool verbose, check, shapes;
};

lab::Program describe();

// Touches no file, and throws a UsageError that names the argument.
Arguments parse(const lab::CommandLine& line);

}  // namespace mmscan
