// 2d-stencil: arguments, read, engine, write, print.
#include "common/cli/program.h"
#include "common/files/table.h"
#include "common/files/table_writer.h"
#include "common/run/recording.h"
#include "engines.h"
#include "job.h"

namespace stencil {
namespace {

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
    lab::Recording recording(run, job.output, {job.steps, job.every, double(cells(job.size)), "steps"});
    require_memory(run, line.engine, job.size);

    const std::unique_ptr<Simulation> engine = make_engine(line, job);
    const double seconds = recording.record(*engine, [&](lab::OutputFile& file) {
        Plate plate(job.size);
        engine->read(plate);
        lab::write_matrix(file, plate.data(), job.shape());
    });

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
