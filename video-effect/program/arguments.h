// The command line as plain values.
#pragma once

#include <optional>
#include <string>

#include "clips/writer.h"
#include "common/cli/command_line.h"

namespace video {

struct Arguments {
    std::string input, output, effect;
    std::optional<lab::Extent> grid;
    std::optional<int> frame;
    std::string frame_csv;
    bool starter_rule = false;
    Format format;
    bool ffmpeg_writer = false;
};

lab::Program describe();

// Touches no file, and throws a UsageError that names the argument.
Arguments parse(const lab::CommandLine& line);

}  // namespace video
