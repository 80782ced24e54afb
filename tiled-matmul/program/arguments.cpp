#include "arguments.h"

#include "../ladder/rungs.h"
#include "common/base/errors.h"
#include "common/cli/values.h"

namespace matmul {
namespace {

constexpr int default_n = 1024;

int choose_tile(const lab::CommandLine& line) {
    const int tile = line.block ? parse_tile("--block", std::to_string(*line.block)) : default_tile();
    if (line.positional.size() < 2) return tile;
    const int positional = parse_tile("TILE_WIDTH", line.positional[1]);
    if (line.block && tile != positional) {
        throw lab::UsageError(
            lab::text("TILE_WIDTH is ", positional, " and --block is ", tile, ": give one"));
    }
    return positional;
}

void require_table_alone(const lab::CommandLine& line) {
    if (!line.positional.empty())
        throw lab::UsageError("--table has its own sizes: leave out N and TILE_WIDTH");
    for (const char* option : {"--a", "--b", "--output", "--block", "--stats"}) {
        if (line.has(option))
            throw lab::UsageError(lab::text(option, " belongs to one product, not to --table"));
    }
}

}  // namespace

int parse_tile(const std::string& name, const std::string& word) {
    return 2 << lab::parse_choice(name, word, {"2", "4", "8", "16", "32"});
}

lab::Program describe() {
    return {
        "tiled-matmul",
        {"[N [TILE_WIDTH]] [--a FILE --b FILE] [--output FILE]", "--table"},
        lab::text("Multiplies two matrices of N by N floats on the GPU and on the CPU, and compares results "
                  "and times.\nN is ",
                  default_n, " by default, or the size of the files. TILE_WIDTH is 2, 4, 8, 16 or 32, and ",
                  default_tile(),
                  " by default.\nA FILE is a table of numbers; - is standard input or output.\n"),
        lab::with_rungs({"course", "tuned", "tensor", "serial"}, ladder::rungs),
        {{"--a", "FILE", "the left matrix, in place of the handout's"},
         {"--b", "FILE", "the right matrix"},
         {"--output", "FILE", "write the product"},
         {"--table", "", "run the course's eight cases, up to N = 4096, and print a row for each"},
         {"--shapes", "", "multiply and test for each tile width on stdin, as make sweep does"},
         {"--baseline", "ORDER", "the CPU's loops: reordered (the default), or handout, which is far slower"},
         {"--no-verify", "", "skip the CPU's product and the test"}}};
}

Arguments parse(const lab::CommandLine& line) {
    line.require_count({0, 1, 2});
    Arguments arguments{};
    arguments.engine = line.engine;
    arguments.table = line.has("--table");
    if (arguments.table) require_table_alone(line);

    arguments.a = line.value("--a");
    arguments.b = line.value("--b");
    arguments.output = line.value("--output");
    if (arguments.a.has_value() != arguments.b.has_value()) {
        throw lab::UsageError(arguments.a ? "--a needs --b beside it" : "--b needs --a beside it");
    }
    if (arguments.a == "-" && arguments.b == "-")
        throw lab::UsageError("--a and --b cannot both be standard input");

    if (!line.positional.empty()) {
        arguments.n = lab::parse_int("N", line.positional[0], 1, largest_n);
    } else if (!arguments.a) {
        arguments.n = default_n;
    }
    arguments.tile = choose_tile(line);
    const std::string order = line.value("--baseline").value_or("reordered");
    arguments.baseline = LoopOrder(lab::parse_choice("--baseline", order, {"reordered", "handout"}));
    arguments.verify = !line.has("--no-verify");
    arguments.shapes = line.has("--shapes");
    for (const char* option : {"--table", "--a", "--output", "--stats"}) {
        if (arguments.shapes && line.has(option))
            throw lab::UsageError(lab::text("--shapes takes no ", option));
    }
    return arguments;
}

}  // namespace matmul
