#include "arguments.h"

#include "../ladder/rungs.h"
#include "common/base/errors.h"
#include "common/cli/values.h"
#include "common/run/recording.h"

namespace stencil {

lab::Program describe() {
    return {
        "2d-stencil",
        {"INPUT TIMESTEPS X_limit Y_limit gridSizeX gridSizeY OUTPUT",
         "INPUT TIMESTEPS X_limit Y_limit gridSizeX gridSizeY"},
        "Spreads heat over a plate of X_limit columns and Y_limit rows that wraps in both directions.\n"
        "INPUT and OUTPUT have one line of comma-separated numbers a row; - is standard input or output.\n"
        "INPUT may also be sample, for the course's layout, or random:SEED, for values from 32 to 212.\n"
        "Without OUTPUT it writes <X_limit>x<Y_limit>-output.csv.\n",
        lab::with_rungs({"course", "tuned", "serial"}, ladder::rungs),
        {{"--every", "K", "also write a numbered snapshot beside OUTPUT every K steps"}}};
}

Arguments parse(const lab::CommandLine& line) {
    line.require_count({6, 7});
    const std::vector<std::string>& words = line.positional;
    Arguments arguments{};
    arguments.input = words[0];
    arguments.seed = lab::parse_random_input(arguments.input);
    arguments.steps = lab::parse_int("TIMESTEPS", words[1], 0);
    arguments.size = {lab::parse_int("X_limit", words[2], 1), lab::parse_int("Y_limit", words[3], 1)};
    arguments.grid = lab::parse_grid(words[4], words[5]);
    arguments.output =
        words.size() == 7 ? words[6] : lab::text(arguments.size.x, 'x', arguments.size.y, "-output.csv");
    arguments.every = lab::parse_every(line.value("--every"), arguments.output);
    return arguments;
}

}  // namespace stencil
