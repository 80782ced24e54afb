// game-of-life: arguments, read, engine, write, print.
#include "cell_list.h"
#include "common/cli/program.h"
#include "common/cli/values.h"
#include "common/run/run.h"
#include "engines.h"

namespace life {
namespace {

lab::Program describe() {
    return {
        "game-of-life",
        {"INPUT GENERATIONS X_limit Y_limit OUTPUT",
         "INPUT GENERATIONS X_limit Y_limit gridSizeX gridSizeY OUTPUT"},
        "Runs Conway's Game of Life on a board of X_limit by Y_limit cells, with dead cells all around it.\n"
        "INPUT and OUTPUT have one x,y line for each live cell; - is standard input or output.\n"
        "INPUT may also be random:SEED, for a board with half its cells live.\n",
        {"course", "tuned", "serial"},
        {{"--every", "K", "also write a numbered snapshot beside OUTPUT every K generations"}}};
}

struct Job {
    std::string input, output;
    std::optional<uint64_t> seed;
    int generations, every;
    Extent size;
    std::optional<Extent> grid;
};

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
    job.every = lab::parse_every(line.value("--every"), job.output);
    return job;
}

void require_memory(const lab::Run& run, const std::string& engine, Extent size) {
    const double bits = Board::bytes(size), ints = sizeof(int) * (size.x + 2.0) * (size.y + 2.0);
    if (engine == "tuned") return run.require_memory(bits, 2 * bits);
    if (engine == "course") return run.require_memory(bits + ints, 2 * ints);
    run.require_memory(bits + 2 * ints, 0);
}

Board read_board(const Job& job) {
    if (job.seed) return random_board(job.size, *job.seed);
    lab::InputFile input(job.input);
    return read_cell_list(input, job.size);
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
    require_memory(run, line.engine, job.size);

    Board board = read_board(job);
    const std::unique_ptr<Simulation> engine = make_engine(line, job, board);
    const auto save = [&](lab::OutputFile& file) {
        engine->read(board);
        write_cell_list(file, board);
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
