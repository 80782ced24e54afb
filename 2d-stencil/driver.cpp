// 2d-stencil: arguments, read, engine, write, print.
#include "common/cli/program.h"
#include "common/files/table.h"
#include "common/files/table_writer.h"
#include "common/run/overflow.h"
#include "common/run/recording.h"
#include "program/arguments.h"
#include "program/engines.h"

namespace stencil {
namespace {

void require_memory(const lab::Run& run, const std::string& engine, Extent size) {
    const double plate = sizeof(double) * double(cells(size));
    if (engine == "serial") return run.require_memory(2 * plate, 0);

    const bool course = engine == "course";
    const double first = engine == "tuned" ? sizeof(double) * double(array_length(best_layout(size))) : plate;
    const double second = course ? sizeof(double) * (size.x + 2.0) * (size.y + 2.0) : first;
    run.require_memory(0, first + second);  // the host's copy is gone while the second array exists
    run.require_memory(plate, first);
    if (course) require_course_size(size);
}

Plate read_plate(const Arguments& arguments) {
    if (!arguments.reads_a_file())
        return arguments.seed ? random_plate(arguments.size, *arguments.seed) : sample_plate(arguments.size);
    lab::InputFile input(arguments.input);
    Plate plate(arguments.size);
    lab::read_matrix(input, arguments.shape(), plate.data(), lab::Surplus::leave_out);
    return plate;
}

std::unique_ptr<Simulation> make_engine(const lab::CommandLine& line, const Arguments& arguments) {
    if (line.engine == "tuned") return make_tuned(read_plate(arguments));
    if (line.engine == "course") return make_course(read_plate(arguments), arguments.grid, line.block);
    if (const auto* rung = lab::find_rung(ladder::rungs, line.engine))
        return make_rung(*rung, read_plate(arguments));
    return make_serial(read_plate(arguments));
}

void diffuse(const lab::CommandLine& line) {
    const Arguments arguments = parse(line);
    lab::Run run(line, arguments.reads_a_file() ? std::vector{arguments.input} : std::vector<std::string>{});
    lab::Recording recording(run, arguments.output,
                             {arguments.steps, arguments.every, double(cells(arguments.size)), "steps"});
    require_memory(run, line.engine, arguments.size);

    const std::unique_ptr<Simulation> engine = make_engine(line, arguments);
    bool overflowed = false;
    const double seconds = recording.record(*engine, [&](lab::OutputFile& file) {
        Plate plate(arguments.size);
        engine->read(plate);
        if (!overflowed) overflowed = lab::note_overflow(plate.data(), cells(arguments.size));
        lab::write_matrix(file, plate.data(), arguments.shape());
    });

    run.finish({{{"x", arguments.size.x}, {"y", arguments.size.y}, {"steps", arguments.steps}},
                engine->launch(),
                {{"compute", seconds}}});
    run.print("TIME: %.3f s\n", seconds);
}

}  // namespace
}  // namespace stencil

int main(int argc, char** argv) {
    return lab::run_program(argc, argv, stencil::describe(), stencil::diffuse);
}
