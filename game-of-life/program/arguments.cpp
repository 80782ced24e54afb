#include "arguments.h"

#include "../ladder/rungs.h"
#include "common/base/errors.h"
#include "common/cli/values.h"
#include "common/run/recording.h"

namespace life {
namespace {

Extent parse_corner(const std::string& word, Extent size) {
    const size_t comma = word.find(',');
    if (comma == word.npos) throw lab::UsageError(lab::text("--at must be X,Y, not '", word, "'"));
    return {lab::parse_int("X in --at", word.substr(0, comma), 0, size.x - 1),
            lab::parse_int("Y in --at", word.substr(comma + 1), 0, size.y - 1)};
}

}  // namespace

lab::Program describe() {
    return {
        "game-of-life",
        {"INPUT GENERATIONS X_limit Y_limit OUTPUT",
         "INPUT GENERATIONS X_limit Y_limit gridSizeX gridSizeY OUTPUT"},
        "Runs Conway's Game of Life on a board of X_limit by Y_limit cells, with dead cells all around it.\n"
        "INPUT and OUTPUT have one x,y line for each live cell; - is standard input or output.\n"
        "INPUT may also be a pattern (RLE, plaintext, Life 1.05 or 1.06), which is centred, or random:SEED.\n"
        "An OUTPUT that ends in .rle is written as RLE.\n",
        lab::with_rungs({"course", "tuned", "serial"}, ladder::rungs),
        {{"--at", "X,Y", "put the corner of a pattern here"},
         {"--every", "K", "also write a numbered snapshot beside OUTPUT every K generations"}}};
}

Arguments parse(const lab::CommandLine& line) {
    line.require_count({5, 7});
    const std::vector<std::string>& words = line.positional;
    Arguments arguments{};
    arguments.input = words.front();
    arguments.output = words.back();
    arguments.seed = lab::parse_random_input(arguments.input);
    arguments.generations = lab::parse_int("GENERATIONS", words[1], 0);
    arguments.size = {lab::parse_int("X_limit", words[2], 1), lab::parse_int("Y_limit", words[3], 1)};
    if (words.size() == 7) arguments.grid = lab::parse_grid(words[4], words[5]);
    if (const auto at = line.value("--at")) arguments.corner = parse_corner(*at, arguments.size);
    arguments.every = lab::parse_every(line.value("--every"), arguments.output);
    return arguments;
}

}  // namespace life
