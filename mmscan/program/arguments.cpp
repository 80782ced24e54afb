#include "arguments.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <sstream>

#include "../ladder/rungs.h"
#include "build_flags.h"
#include "common/base/errors.h"
#include "common/cli/values.h"

namespace mmscan {
namespace {

int largest_b_of(const std::string& engine) {
    if (engine == "tuned") return largest_tuned_b;
    return lab::find_rung(ladder::rungs, engine) ? ladder::largest_b : 32768;  // B * B has to fit an int
}

// "512M", "1.5GB" and "2GiB". Without the i a unit is a power of 1000, as in the messages.
double parse_bytes(const std::string& name, const std::string& word) {
    const size_t digits = std::min(word.find_first_not_of("0123456789."), word.size());
    std::string unit = word.substr(digits);
    for (char& letter : unit) letter = char(std::toupper((unsigned char)letter));
    const size_t prefix = unit.empty() ? std::string::npos : std::string("KMGT").find(unit[0]);
    const int power = prefix == std::string::npos ? 0 : int(prefix) + 1;
    const std::string rest = unit.substr(power > 0);
    const bool binary = power > 0 && rest == "IB";

    std::istringstream number(word.substr(0, digits));
    double count = 0;
    if (!(number >> count) || !number.eof() || count <= 0 || !(binary || rest.empty() || rest == "B")) {
        throw lab::UsageError(lab::text(name, " must be a size such as 500MB or 2GiB, not '", word, "'"));
    }
    return count * std::pow(binary ? 1024 : 1000, power);
}

CourseShape parse_shape(const lab::CommandLine& line, const BuildFlags& built) {
    const std::vector<std::string>& words = line.positional;
    CourseShape shape{built.blocks, line.block.value_or(built.side), line.has("--strided")};
    if (words.size() > 2) shape.blocks = lab::parse_int("G", words[2], 1, lab::max_grid_x);
    if (words.size() > 3) shape.side = lab::parse_int("S", words[3], 1, lab::max_block_side);
    if (line.block && *line.block != shape.side) {
        throw lab::UsageError(
            lab::text("--block is S, so it cannot be ", *line.block, " when S is ", shape.side));
    }
    if (shape.strided && line.engine != "course") throw lab::UsageError("--strided is for --engine course");
    return shape;
}

}  // namespace

lab::Program describe() {
    const BuildFlags built = build_flags();
    return {"MMScanCUDA",
            {"N B [G [S]] [--input FILE] [--output FILE]"},
            lab::text("Scans N matrices of B by B floats: Y[0] = X[0], Y[n] = Y[n-1] * X[n].\n"
                      "The course's kernels run in G blocks of S by S threads; the defaults are ",
                      built.blocks, " and ", built.side,
                      ".\n"
                      "A file has N*B rows of B numbers; - is standard input or output.\n"
                      "Without --input or --random, X[0] is all 1 and X[n] is all (n+1) / (B*n).\n"),
            lab::with_rungs({"course", "tuned", "serial"}, ladder::rungs),
            {{"--input", "FILE", "read X"},
             {"--output", "FILE", "write Y"},
             {"--random", "SEED", "let X be random rotations"},
             {"--verbose", "", "print Y before the times"},
             {"--check", "", "also run MMScan, and check the result"},
             {"--shapes", "", "scan and check --random's X for each line `G S` of stdin, as make sweep does"},
             {"--strided", "", "let the course's kernels load uncoalesced, to measure what that costs"},
             {"--device-memory", "SIZE",
              "the most to allocate on the card, such as 500MB; tuned streams within it"}}};
}

Arguments parse(const lab::CommandLine& line) {
    line.require_count({2, 3, 4});
    const BuildFlags built = build_flags();
    Arguments arguments{};
    arguments.size.n = lab::parse_int("N", line.positional[0], 1);
    arguments.size.b = lab::parse_int("B", line.positional[1], 1, largest_b_of(line.engine));
    arguments.shape = parse_shape(line, built);
    arguments.verbose = built.verbose || line.has("--verbose");
    arguments.check = built.checking || line.has("--check");
    arguments.output = line.value("--output");
    if (const auto word = line.value("--device-memory"))
        arguments.device_memory = parse_bytes("--device-memory", *word);

    arguments.input = line.value("--input");
    if (const auto word = line.value("--random")) arguments.seed = lab::parse_seed("--random", *word);
    if (arguments.input && arguments.seed)
        throw lab::UsageError("--input and --random both give X: choose one");
    if (!arguments.input && !arguments.seed) {
        if (built.interactive) arguments.input = "-";
        if (built.random && !built.interactive) arguments.seed = 1;
    }
    arguments.shapes = line.has("--shapes");
    if (arguments.shapes && (!arguments.seed || line.engine != "course" || arguments.output ||
                             arguments.verbose || line.has("--stats")))
        throw lab::UsageError(
            "--shapes needs --random and the course engine, and takes no --output, --verbose or --stats");
    return arguments;
}

}  // namespace mmscan
