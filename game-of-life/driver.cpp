// game-of-life: arguments, read, engine, write, print.
#include <strings.h>

#include <filesystem>

#include "cell_list.h"
#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/run/recording.h"
#include "engines.h"
#include "job.h"
#include "patterns/pattern.h"

namespace life {
namespace {

void require_memory(const lab::Run& run, const std::string& engine, const Job& job) {
    const double bits = Board::bytes(job.size), ints = sizeof(int) * (job.size.x + 2.0) * (job.size.y + 2.0);
    // Placing a pattern takes a second board.
    if (engine == "tuned") return run.require_memory(job.seed ? bits : 2 * bits, 2 * bits);
    if (engine == "course") return run.require_memory(bits + ints, 2 * ints);
    run.require_memory(bits + 2 * ints, 0);
}

Board read_board(const Job& job) {
    std::optional<lab::InputFile> input;
    if (!job.seed) {
        input.emplace(job.input);
        if (const auto format = recognise_pattern(input->head()))
            return read_pattern(*input, *format, job.size, job.corner);
    }
    if (job.corner) lab::note(lab::text("--at moves only patterns, so ", job.input, " stays where it is"));
    return job.seed ? random_board(job.size, *job.seed) : read_cell_list(*input, job.size);
}

void write_board(lab::OutputFile& output, const Board& board) {
    const bool as_rle = strcasecmp(std::filesystem::path(output.path()).extension().c_str(), ".rle") == 0;
    (as_rle ? write_rle : write_cell_list)(output, board);
}

std::unique_ptr<Simulation> make_engine(const lab::CommandLine& line, const Job& job, const Board& board) {
    if (line.engine == "tuned") return make_tuned(board);
    if (line.engine == "course") return make_course(board, job.grid, line.block);
    return make_serial(board);
}

void play(const lab::CommandLine& line) {
    const Job job = parse(line);
    lab::Run run(line, {job.input});
    const double cells = double(job.size.x) * job.size.y;
    lab::Recording recording(run, job.output, {job.generations, job.every, cells, "generations"});
    require_memory(run, line.engine, job);

    Board board = read_board(job);
    const std::unique_ptr<Simulation> engine = make_engine(line, job, board);
    const double seconds = recording.record(*engine, [&](lab::OutputFile& file) {
        engine->read(board);
        write_board(file, board);
    });

    run.finish({{{"x", job.size.x}, {"y", job.size.y}, {"steps", job.generations}},
                engine->launch(),
                {{"compute", seconds}}});
    run.print("TIME: %.5f s\n", seconds);
}

}  // namespace
}  // namespace life

int main(int argc, char** argv) { return lab::run_program(argc, argv, life::describe(), life::play); }
