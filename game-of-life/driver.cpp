// game-of-life: arguments, read, engine, write, print.
#include <strings.h>

#include <filesystem>

#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/run/recording.h"
#include "program/arguments.h"
#include "program/cell_list.h"
#include "program/engines.h"
#include "program/patterns/pattern.h"

namespace life {
namespace {

void require_memory(const lab::Run& run, const std::string& engine, const Arguments& arguments) {
    const double bits = Board::bytes(arguments.size),
                 ints = sizeof(int) * (arguments.size.x + 2.0) * (arguments.size.y + 2.0);
    const ladder::Rung* rung = lab::find_rung(ladder::rungs, engine);
    // Placing a pattern takes a second board.
    if (engine == "tuned" || (rung != nullptr && rung->packed))
        return run.require_memory(arguments.seed ? bits : 2 * bits, 2 * bits);
    if (engine != "serial") return run.require_memory(bits + ints, 2 * ints);
    run.require_memory(bits + 2 * ints, 0);
}

Board read_board(const Arguments& arguments) {
    std::optional<lab::InputFile> input;
    if (!arguments.seed) {
        input.emplace(arguments.input);
        if (const auto format = recognise_pattern(input->head()))
            return read_pattern(*input, *format, arguments.size, arguments.corner);
    }
    if (arguments.corner)
        lab::note(lab::text("--at moves only patterns, so ", arguments.input, " stays where it is"));
    return arguments.seed ? random_board(arguments.size, *arguments.seed)
                          : read_cell_list(*input, arguments.size);
}

void write_board(lab::OutputFile& output, const Board& board) {
    const bool as_rle = strcasecmp(std::filesystem::path(output.path()).extension().c_str(), ".rle") == 0;
    (as_rle ? write_rle : write_cell_list)(output, board);
}

std::unique_ptr<Simulation> make_engine(const lab::CommandLine& line, const Arguments& arguments,
                                        const Board& board) {
    if (line.engine == "tuned") return make_tuned(board);
    if (line.engine == "course") return make_course(board, arguments.grid, line.block);
    if (const auto* rung = lab::find_rung(ladder::rungs, line.engine)) return make_rung(*rung, board);
    return make_serial(board);
}

void play(const lab::CommandLine& line) {
    const Arguments arguments = parse(line);
    lab::Run run(line, {arguments.input});
    const double cells = double(arguments.size.x) * arguments.size.y;
    lab::Recording recording(run, arguments.output,
                             {arguments.generations, arguments.every, cells, "generations"});
    require_memory(run, line.engine, arguments);

    Board board = read_board(arguments);
    const std::unique_ptr<Simulation> engine = make_engine(line, arguments, board);
    const double seconds = recording.record(*engine, [&](lab::OutputFile& file) {
        engine->read(board);
        write_board(file, board);
    });

    run.finish({{{"x", arguments.size.x}, {"y", arguments.size.y}, {"steps", arguments.generations}},
                engine->launch(),
                {{"compute", seconds}}});
    run.print("TIME: %.5f s\n", seconds);
}

}  // namespace
}  // namespace life

int main(int argc, char** argv) { return lab::run_program(argc, argv, life::describe(), life::play); }
