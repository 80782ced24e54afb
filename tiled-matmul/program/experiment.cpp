#include "experiment.h"

#include "common/base/clock.h"

namespace matmul {
namespace {

double matrix_bytes(int n) { return sizeof(float) * double(n) * n; }

}  // namespace

Input make_built_in(int n) {
    Input input{n, std::vector<float>(size_t(n) * n), std::vector<float>(size_t(n) * n), 0};
    const lab::Stopwatch watch;
    built_in_input(input.a.data(), input.b.data(), n);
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
    on_device_.assign(input_.a.size(), 0);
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
        on_host_.resize(input_.a.size());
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
