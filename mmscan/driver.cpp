// MMScanCUDA: arguments, read, engine, check, write, print.
#include <cfloat>
#include <cmath>

#include "common/base/errors.h"
#include "common/base/memory.h"
#include "common/cli/program.h"
#include "common/cli/values.h"
#include "common/files/table_writer.h"
#include "common/run/overflow.h"
#include "common/run/run.h"
#include "ladder/rungs.h"
#include "program/arguments.h"
#include "program/check.h"
#include "program/series.h"

namespace mmscan {
namespace {

using Engine = std::function<Times(const float* x, float* y)>;

// Also refuses a problem that does not fit, before anything is allocated.
Engine choose_engine(const lab::Run& run, const std::string& name, const Arguments& arguments) {
    const Size size = arguments.size;
    const double host_bytes = 2 * size.bytes(), limit = arguments.device_memory.value_or(HUGE_VAL);
    if (name == "serial") {
        run.require_memory(host_bytes, 0);
        return [=](const float* x, float* y) {
            Times times;
            times.elapsed = scan_serial(size, x, y);
            return times;
        };
    }
    if (name == "tuned") {
        run.require_memory(host_bytes, 0);  // the usual reason to refuse, and known without the card
        run.require_memory(host_bytes, tuned_device_bytes(size, limit));
        return [=](const float* x, float* y) { return scan_tuned(size, x, y, limit); };
    }
    const ladder::Rung* rung = lab::find_rung(ladder::rungs, name);
    const double device_bytes = course_device_bytes(size, rung ? ladder::most_runs : arguments.shape.blocks);
    if (device_bytes > limit) {
        throw lab::RunError(lab::text("this size needs ", lab::format_bytes(device_bytes),
                                      " on the device, and --device-memory allows ", lab::format_bytes(limit),
                                      "; --engine tuned streams X through less"));
    }
    require_course_fits(size.b);
    run.require_memory(host_bytes, device_bytes);
    if (rung != nullptr) {
        const auto phases = [=](const float* X, float* Y) { return rung->run(X, Y, size.n, size.b); };
        return [=](const float* x, float* y) { return scan_with_copies(size, x, y, phases); };
    }
    return [=](const float* x, float* y) { return scan_course(size, x, y, arguments.shape); };
}

lab::Shape table_shape(Size size) { return {size_t(size.n) * size.b, size_t(size.b)}; }

void make_input(const Arguments& arguments, float* x) {
    if (arguments.seed) return fill_rotations(arguments.size, *arguments.seed, x);
    if (!arguments.input) return fill_default(arguments.size, x);
    lab::InputFile input(*arguments.input);
    lab::read_matrix(input, table_shape(arguments.size), x);
}

void print_matrices(const lab::Run& run, Size size, const float* y) {
    for (size_t e = 0; e < size.floats(); e++) run.print("%.9g%c", y[e], (e + 1) % size.b != 0 ? ',' : '\n');
}

void print_times(const lab::Run& run, const Times& times) {
    run.print("Copy in:\t%f sec.\n", times.copy_in);
    run.print("Phase 1:\t%f sec.\n", times.phase_1);
    run.print("Phase 2:\t%f sec.\n", times.phase_2);
    run.print("Phase 3:\t%f sec.\n", times.phase_3);
    run.print("Copy out:\t%f sec.\n", times.copy_out);
    run.print("Execution time for CUDA:\t%f sec.\n", times.elapsed);
}

// Throws if it is bad.
void print_verdict(const lab::Run& run, const Arguments& arguments, Deviation given, Deviation exact) {
    const double limit = error_limit(arguments.size, arguments.seed.has_value());
    const bool passed = exact.error == 0 && given.error < limit;
    run.print("Largest error:\t%.3g (limit %.3g)\nTEST %s\n", given.error, limit,
              passed ? "PASSED" : "FAILED");
    if (passed) return;

    if (exact.error != 0) {
        throw lab::RunError(
            lab::text("the check failed: Y[", exact.matrix,
                      "] is wrong for signed permutation matrices, whose products are exact"));
    }
    const bool in_range = given.magnitude >= FLT_MIN && given.magnitude <= FLT_MAX;
    throw lab::RunError(lab::text("the check failed: Y[", given.matrix,
                                  "] is too far from the scan in double",
                                  in_range ? "" : ", whose size there is outside the range of a float"));
}

// It overwrites x and y, so as to need no more memory.
Deviation on_permutations(const Arguments& arguments, const Engine& engine, float* x, float* y) {
    fill_signed_permutations(arguments.size, arguments.seed.value_or(0), x);
    fill_nan(arguments.size, y);
    engine(x, y);
    return largest_deviation(arguments.size, x, y);
}

lab::Stats stats_of(Size size, const Times& times) {
    return {{{"n", size.n}, {"b", size.b}},
            times.launch,
            {{"compute", times.kernels()},
             {"copy_in", times.copy_in},
             {"phase_1", times.phase_1},
             {"phase_2", times.phase_2},
             {"phase_3", times.phase_3},
             {"copy_out", times.copy_out},
             {"cuda", times.elapsed}}};
}

// Rotations show a wrong order and a dropped matrix as the permutations do, so one scan of each shape will
// do.
void scan_shapes(const lab::Run& run, const Arguments& arguments) {
    const Size size = arguments.size;
    run.require_memory(Series::host_bytes(size), course_device_bytes(size, 1));
    Series series(size, *arguments.seed);
    run.measure_each_line(2, [&](const std::vector<std::string>& words) {
        const Times times =
            series.scan({lab::parse_int("G", words[0], 1, lab::max_grid_x),
                         lab::parse_int("S", words[1], 1, lab::max_block_side), arguments.shape.strided});
        const Deviation given = series.deviation();
        print_times(run, times);
        print_verdict(run, arguments, given, Deviation());
        lab::Stats stats = stats_of(size, times);
        stats.seconds.emplace_back("seq", series.serial_seconds());
        return stats;
    });
}

void scan(const lab::CommandLine& line) {
    const Arguments arguments = parse(line);
    lab::Run run(line, arguments.input ? std::vector{*arguments.input} : std::vector<std::string>());
    lab::OutputFile* const output = arguments.output ? &run.open_output(*arguments.output) : nullptr;
    const Engine engine = choose_engine(run, line.engine, arguments);
    if (arguments.shapes) return scan_shapes(run, arguments);

    const std::unique_ptr<float[]> x = allocate(arguments.size), y = allocate(arguments.size);
    make_input(arguments, x.get());
    const Times times = engine(x.get(), y.get());
    if (output != nullptr) lab::write_matrix(*output, y.get(), table_shape(arguments.size));
    if (arguments.verbose) print_matrices(run, arguments.size, y.get());
    if (!arguments.check) lab::note_overflow(y.get(), arguments.size.floats());
    const Deviation deviation =
        arguments.check ? largest_deviation(arguments.size, x.get(), y.get()) : Deviation();

    lab::Stats stats{
        {{"n", arguments.size.n}, {"b", arguments.size.b}}, times.launch, {{"compute", times.elapsed}}};
    if (line.engine == "serial") {
        run.print("Execution time for SEQ:\t%f sec.\n", times.elapsed);
    } else {
        print_times(run, times);
        stats = stats_of(arguments.size, times);
        if (arguments.check) {
            const double serial = scan_serial(arguments.size, x.get(), y.get());
            run.print("Execution time for SEQ:\t%f sec.\nSpeed-up:\t%.2f\n", serial, serial / times.elapsed);
            stats.seconds.emplace_back("seq", serial);
        }
    }
    if (arguments.check)
        print_verdict(run, arguments, deviation, on_permutations(arguments, engine, x.get(), y.get()));
    run.finish(stats);
}

}  // namespace
}  // namespace mmscan

int main(int argc, char** argv) { return lab::run_program(argc, argv, mmscan::describe(), mmscan::scan); }
