// 2d-stencil: arguments, read, engine, write, print.
#include <utility>

#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/cli/values.h"
#include "common/files/table.h"
#include "common/files/table_writer.h"
#include "common/run/run.h"
#include "engines.h"

namespace stencil {
namespace {

lab::Program describe() {
    return {
        "2d-stencil",
        {"INPUT TIMESTEPS X_limit Y_limit gridSizeX gridSizeY OUTPUT",
         "INPUT TIMESTEPS X_limit Y_limit gridSizeX gridSizeY"},
        "Spreads heat over a plate of X_limit columns and Y_limit rows that wraps in both directions.\n"
        "INPUT and OUTPUT have one line of comma-separated numbers a row; - is standard input or output.\n"
        "INPUT may also be sample, for the course's layout, or random:SEED, for values from 32 to 212.\n"
        "Without OUTPUT it writes <X_limit>x<Y_limit>-output.csv.\n",
        {"course", "tuned", "serial"},
        {{"--every", "K", "also write a numbered snapshot beside OUTPUT every K steps"}}};
}

struct Job {
    std::string input, output;
    std::optional<uint64_t> seed;
    int steps, every;
    Extent size, grid;

    bool reads_a_file() const { return !seed && input != "sample"; }
    lab::Shape shape() const { return {size_t(size.y), size_t(size.x)}; }
};

Job parse(const lab::CommandLine& line) {
    line.require_count({6, 7});
    const std::vector<std::string>& words = line.positional;
    Job job{};
    job.input = words[0];
    job.seed = lab::parse_random_input(job.input);
    job.steps = lab::parse_int("TIMESTEPS", words[1], 0);
    job.size = {lab::parse_int("X_limit", words[2], 1), lab::parse_int("Y_limit", words[3], 1)};
    job.grid = lab::parse_grid(words[4], words[5]);
    job.output = words.size() == 7 ? words[6] : lab::text(job.size.x, 'x', job.size.y, "-output.csv");
    job.every = lab::parse_every(line.value("--every"), job.output);
    return job;
}

void require_memory(const lab::Run& run, const std::string& engine, Extent size) {
    const double plate = sizeof(double) * double(cells(size));
    if (engine == "serial") return run.require_memory(2 * plate, 0);

    const bool course = engine == "course";
    const double first = course ? plate : sizeof(double) * double(array_length(best_layout(size)));
    const double second = course ? sizeof(double) * (size.x + 2.0) * (size.y + 2.0) : first;
    run.require_memory(0, first + second);  // the host's copy is gone while the second array exists
    run.require_memory(plate, first);
    if (course) require_course_size(size);
}

Plate read_plate(const Job& job) {
    if (!job.reads_a_file()) return job.seed ? random_plate(job.size, *job.seed) : sample_plate(job.size);
    lab::InputFile input(job.input);
    Plate plate(job.size);
    lab::read_matrix(input, job.shape(), plate.data(), lab::Surplus::leave_out);
    return plate;
}

std::unique_ptr<Simulation> make_engine(const lab::CommandLine& line, const Job& job) {
    if (line.engine == "tuned") return make_tuned(read_plate(job));
    if (line.engine == "course") return make_course(read_plate(job), job.grid, line.block);
    return make_serial(read_plate(job));
}

void diffuse(const lab::CommandLine& line) {
    const Job job = parse(line);
    lab::Run run(line, job.reads_a_file() ? std::vector{job.input} : std::vector<std::string>{});
    lab::OutputFile& output = run.open_output(job.output);
    run.check_side_outputs(lab::existing_snapshots(job.output, job.steps, job.every));
    require_memory(run, line.engine, job.size);

    const std::unique_ptr<Simulation> engine = make_engine(line, job);
    const auto save = [&](lab::OutputFile& file) {
        Plate plate(job.size);
        engine->read(plate);
        lab::write_matrix(file, plate.data(), job.shape());
    };
    const lab::Schedule schedule{job.steps, job.every, double(cells(job.size)), "steps"};
    const double seconds = lab::simulate(*engine, schedule, [&](int step) {
        lab::OutputFile snapshot = run.open_side_output(lab::snapshot_path(job.output, step, job.steps));
        save(snapshot);
        snapshot.commit();
    });
    save(output);

    run.finish({{{"x", job.size.x}, {"y", job.size.y}, {"steps", job.steps}},
                engine->launch(),
                {{"compute", seconds}}});
    run.print("TIME: %.3f s\n", seconds);
}

}  // namespace
}  // namespace stencil

int main(int argc, char** argv) {
    return lab::run_program(argc, argv, stencil::describe(), stencil::diffuse);
}
