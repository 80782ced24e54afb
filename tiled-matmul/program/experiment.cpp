#include "experiment.h"

#include <algorithm>
#include <vector>

#include "common/base/clock.h"
#include "common/base/parallel.h"

namespace matmul {
namespace {

double matrix_bytes(int n) { return sizeof(float) * double(n) * n; }

// Calls fill(first, end) for ranges of `count` elements, on all cores.
template <class Fill>
void for_ranges(size_t count, size_t range, const Fill& fill) {
    lab::parallel_for(lab::ceil_div(count, range),
                      [&](size_t index) { fill(index * range, std::min(count, (index + 1) * range)); });
}

// With all of its pages in place, so that no timed part pays for their faults.
lab::HostArray<float> make_zeros(size_t count) {
    lab::HostArray<float> values(count);
    for_ranges(count, 1 << 20, [&](size_t first, size_t end) {
        std::fill(values.data() + first, values.data() + end, 0.0f);
    });
    return values;
}

// The handout's generator multiplies modulo the prime 6553, so it repeats after 6552 values.
void repeat_built_in(Input& input) {
    constexpr size_t period = 6552, side = 81;
    static_assert(side * side >= period);
    std::vector<float> a(side * side), b(side * side);
    built_in_input(a.data(), b.data(), side);
    for_ranges(input.a.size(), 160 * period, [&](size_t first, size_t end) {
        for (size_t at = first; at < end; at += period) {
            std::copy_n(a.data(), std::min(period, end - at), input.a.data() + at);
            std::copy_n(b.data(), std::min(period, end - at), input.b.data() + at);
        }
    });
}

}  // namespace

Input make_built_in(int n, const std::string& engine) {
    Input input{n, make_zeros(size_t(n) * n), make_zeros(size_t(n) * n), 0};
    const lab::Stopwatch watch;
    if (engine == "tuned" || engine == "tensor") {
        repeat_built_in(input);
    } else {  // the assignment asks how long its own loop takes
        built_in_input(input.a.data(), input.b.data(), n);
    }
    input.setup_seconds = watch.seconds();
    return input;
}

double Experiment::host_bytes(const Arguments& arguments, int n) {
    return (arguments.verify && arguments.engine != "serial" ? 4 : 3) * matrix_bytes(n);
}

double Experiment::device_bytes(const Arguments& arguments, int n) {
    if (arguments.engine == "tuned") return tuned_device_bytes(n);
    if (arguments.engine == "tensor") return tensor_device_bytes(n);
    return arguments.engine == "serial" ? 0 : 3 * matrix_bytes(n);
}

void Experiment::run_on_device(int tile, Figures& figures) {
    on_device_ = {};  // so that the last product and the next are never held at once
    on_device_ = make_zeros(input_.a.size());
    if (arguments_.engine == "course") {
        figures.device = multiply_course(problem(), tile, on_device_.data());
    } else if (const auto* rung = lab::find_rung(ladder::rungs, arguments_.engine)) {
        figures.device = multiply_rung(*rung, problem(), on_device_.data());
    } else if (arguments_.engine == "tuned") {
        figures.device = multiply_tuned(problem(), on_device_.data());
    } else {
        const TensorRun tensor = multiply_tensor(problem(), on_device_.data());
        figures.device = tensor.run;
        figures.why_tuned = tensor.why_tuned;
    }
}

double Experiment::run_on_host() {
    if (!cpu_seconds_) {
        on_host_ = make_zeros(input_.a.size());
        cpu_seconds_ = multiply_serial(problem(), arguments_.baseline, on_host_.data());
    }
    return *cpu_seconds_;
}

void Experiment::negate() {
    for (float& value : input_.a) value = -value;
    for (float& value : on_host_) value = -value;
}

Figures Experiment::run(int tile) {
    Figures figures{};
    figures.setup_seconds = input_.setup_seconds;
    if (arguments_.engine == "serial") {
        figures.cpu_seconds = run_on_host();
        return figures;
    }
    run_on_device(tile, figures);  // first, so that a fault shows before the long wait for the CPU
    if (!arguments_.verify) return figures;

    figures.cpu_seconds = run_on_host();
    const bool against_double = arguments_.engine == "tensor" && figures.why_tuned.empty();
    const bool passed = against_double ? agrees_with_double_sums(problem(), product(), on_host_.data())
                                       : agrees_with_float_sums(problem(), product());
    figures.verdict = Verdict{passed, against_double, errors_against(on_host_.data(), product(), n())};
    return figures;
}

}  // namespace matmul
