// tiled-matmul: arguments, read, engine, write, print.
#include <cstdio>

#include "common/base/errors.h"
#include "common/cli/program.h"
#include "common/files/table.h"
#include "common/files/table_writer.h"
#include "common/run/overflow.h"
#include "common/run/run.h"
#include "program/printout.h"

namespace matmul {
namespace {

struct CourseCase {
    int n;
    std::vector<int> tiles;
};

void require_memory(const lab::Run& run, const Arguments& arguments, int n) {
    run.require_memory(Experiment::host_bytes(arguments, n), Experiment::device_bytes(arguments, n));
}

lab::HostArray<float> read_matrix(lab::InputFile& file, size_t n) {
    lab::HostArray<float> values(n * n);
    lab::read_matrix(file, {n, n}, values.data());
    return values;
}

Input read_input(const lab::Run& run, const Arguments& arguments) {
    if (arguments.n) require_memory(run, arguments, *arguments.n);
    if (!arguments.a) return make_built_in(*arguments.n, arguments.engine);

    lab::InputFile a(*arguments.a), b(*arguments.b);
    if (arguments.n) return {*arguments.n, read_matrix(a, *arguments.n), read_matrix(b, *arguments.n), 0};
    const lab::Matrix<float> first = lab::read_square_matrix<float>(a, largest_n);
    const int n = int(first.shape.rows);
    const double already_held = sizeof(float) * double(first.values.size());
    run.require_memory(Experiment::host_bytes(arguments, n) - already_held,
                       Experiment::device_bytes(arguments, n));
    return {n, {first.values.data(), first.values.size()}, read_matrix(b, n), 0};
}

void note_stand_in(int n, const Figures& figures) {
    if (figures.why_tuned.empty()) return;
    lab::note(lab::text("the tuned engine made the product for N = ", n, ", because ", figures.why_tuned));
}

bool failed(const Figures& figures) { return figures.verdict && !figures.verdict->passed; }

lab::Stats stats_of(int n, const Figures& figures) {
    if (!figures.device) return {{{"n", n}}, std::nullopt, {{"compute", *figures.cpu_seconds}}};
    lab::Stats stats{
        {{"n", n}},
        figures.device->launch,
        {{"compute", figures.device->kernel_seconds}, {"transfer", figures.device->transfer_seconds}}};
    if (figures.cpu_seconds) stats.seconds.emplace_back("cpu", *figures.cpu_seconds);
    stats.seconds.emplace_back("init", figures.setup_seconds);
    return stats;
}

void multiply_once(lab::Run& run, const Arguments& arguments) {
    lab::OutputFile* output = arguments.output ? &run.open_output(*arguments.output) : nullptr;
    Experiment experiment(arguments, read_input(run, arguments));
    const int n = experiment.n();
    const Figures figures = experiment.run(arguments.tile);
    note_stand_in(n, figures);
    lab::note_overflow(experiment.product(), size_t(n) * n);
    run.print("%s", printout(arguments, n, figures).c_str());
    if (failed(figures))
        throw lab::RunError(lab::text("the ", arguments.engine, " engine's product failed the test"));

    if (output != nullptr) lab::write_matrix(*output, experiment.product(), {size_t(n), size_t(n)});
    run.finish(stats_of(n, figures));
    if (figures.verdict) run.print("Test PASSED\n");
}

void multiply_shapes(const lab::Run& run, Arguments arguments) {
    Experiment experiment(arguments, read_input(run, arguments));
    run.measure_each_line(1, [&](const std::vector<std::string>& words) {
        arguments.tile = parse_tile("TILE_WIDTH", words[0]);
        const Figures figures = experiment.run(arguments.tile);
        experiment.negate();
        run.print("%s", printout(arguments, experiment.n(), figures).c_str());
        if (failed(figures)) throw lab::RunError("the product failed the test");
        if (figures.verdict) run.print("Test PASSED\n");
        return stats_of(experiment.n(), figures);
    });
}

void print_table(const lab::Run& run, const Arguments& arguments) {
    const std::vector<CourseCase> cases{{8, {4}}, {128, {8, 16}}, {1024, {8, 16}}, {4096, {8, 16, 32}}};
    require_memory(run, arguments, cases.back().n);
    run.print("%s", table_head(arguments).c_str());
    int failures = 0;
    for (const auto& [n, tiles] : cases) {
        Experiment experiment(arguments, make_built_in(n, arguments.engine));
        for (const int tile : tiles) {
            std::fflush(stdout);  // a job that meets its time limit keeps the rows so far
            const Figures figures = experiment.run(tile);
            experiment.negate();
            if (tile == tiles.front()) note_stand_in(n, figures);
            run.print("%s", table_row(n, tile, figures).c_str());
            failures += failed(figures);
        }
    }
    if (failures > 0) throw lab::RunError(lab::text(failures, " of the table's products failed the test"));
    if (arguments.verify && arguments.engine != "serial") run.print("\nTest PASSED\n");
}

void multiply(const lab::CommandLine& line) {
    const Arguments arguments = parse(line);
    lab::Run run(line, arguments.a ? std::vector{*arguments.a, *arguments.b} : std::vector<std::string>{});
    if (arguments.engine == "tensor") require_tensor_cores();
    if (arguments.table) return print_table(run, arguments);
    if (arguments.shapes) return multiply_shapes(run, arguments);
    multiply_once(run, arguments);
}

}  // namespace
}  // namespace matmul

int main(int argc, char** argv) { return lab::run_program(argc, argv, matmul::describe(), matmul::multiply); }
