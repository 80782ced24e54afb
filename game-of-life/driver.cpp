// game-of-life: arguments, read, engine, write, print.
#include <strings.h>

#include <filesystem>

#include "cell_list.h"
#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/cli/values.h"
#include "common/run/run.h"
#include "engines.h"
#include "patterns/pattern.h"

namespace life {
namespace {

lab::Program describe() {
    return {
        "game-of-life",
        {"INPUT GENERATIONS X_limit Y_limit OUTPUT",
         "INPUT GENERATIONS X_limit Y_limit gridSizeX gridSizeY OUTPUT"},
        "Runs Conway's Game of Life on a board of X_limit by Y_limit cells, with dead cells all around it.\n"
        "INPUT and OUTPUT have one x,y line for each live cell; - is standard input or output.\n"
        "INPUT may also be a pattern (RLE, plaintext, Life 1.05 or 1.06), which is centred, or random:SEED.\n"
        "An OUTPUT that ends in .rle is written as RLE.\n",
        {"course", "tuned", "serial"},
        {{"--at", "X,Y", "put the corner of a pattern here"},
         {"--every", "K", "also write a numbered snapshot beside OUTPUT every K generations"}}};
}

struct Job {
    std::string input, output;
    std::optional<uint64_t> seed;
    int generations, every;
    Extent size;
    std::optional<Extent> grid, corner;
};

Extent parse_corner(const std::string& word, Extent size) {
    const size_t comma = word.find(',');
    if (comma == word.npos) throw lab::UsageError(lab::text("--at must be X,Y, not '", word, "'"));
    return {lab::parse_int("X in --at", word.substr(0, comma), 0, size.x - 1),
            lab::parse_int("Y in --at", word.substr(comma + 1), 0, size.y - 1)};
}

Job parse(const lab::CommandLine& line) {
    line.require_count({5, 7});
    const std::vector<std::string>& words = line.positional;
    Job job{};
    job.input = words.front();
    job.output = words.back();
    job.seed = lab::parse_random_input(job.input);
    job.generations = lab::parse_int("GENERATIONS", words[1], 0);
    job.size = {lab::parse_int("X_limit", words[2], 1), lab::parse_int("Y_limit", words[3], 1)};
    if (words.size() == 7) job.grid = lab::parse_grid(words[4], words[5]);
    if (const auto at = line.value("--at")) job.corner = parse_corner(*at, job.size);
    job.every = lab::parse_every(line.value("--every"), job.output);
    return job;
}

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
    lab::OutputFile& output = run.open_output(job.output);
    run.check_side_outputs(lab::existing_snapshots(job.output, job.generations, job.every));
    require_memory(run, line.engine, job);

    Board board = read_board(job);
    const std::unique_ptr<Simulation> engine = make_engine(line, job, board);
    const auto save = [&](lab::OutputFile& file) {
        engine->read(board);
        write_board(file, board);
    };
    const lab::Schedule schedule{job.generations, job.every, double(job.size.x) * job.size.y, "generations"};
    const double seconds = lab::simulate(*engine, schedule, [&](int generation) {
        lab::OutputFile snapshot =
            run.open_side_output(lab::snapshot_path(job.output, generation, job.generations));
        save(snapshot);
        snapshot.commit();
    });
    save(output);

    run.finish({{{"x", job.size.x}, {"y", job.size.y}, {"steps", job.generations}},
                engine->launch(),
                {{"compute", seconds}}});
    run.print("TIME: %.5f s\n", seconds);
}

}  // namespace
}  // namespace life

int main(int argc, char** argv) { return lab::run_program(argc, argv, life::describe(), life::play); }
