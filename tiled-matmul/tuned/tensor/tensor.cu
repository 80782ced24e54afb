// The `tensor` engine: what the tensor cores can do as accurately as floats goes to them, the rest to
// `tuned`.
#include "../tuned.h"
#include "common/base/errors.h"
#include "common/device/device.h"
#include "kernels.h"

namespace matmul {
namespace {

// Splitting costs each element an error of about 1e-7. A float sum needs about this many terms to err as
// much.
constexpr int fewest_terms = 256;

std::string why_not_accurate(const tensor::Survey& survey) {
    if (survey.not_finite != 0) return "the input holds an infinity or a NaN";
    if (std::min(survey.fullest_a_row, survey.fullest_b_column) >= fewest_terms / 2) return "";
    return "the input is mostly zeros, and floats make short sums more accurately than tensor cores";
}

}  // namespace

lab::Launch tensor::multiply(const Operands& operands, Workspace& workspace) {
    workspace.split(operands);
    return (has_wgmma() ? multiply_with_wgmma : multiply_with_mma)(workspace.a(), workspace.b(), operands);
}

void require_tensor_cores() {
    if (tensor::has_mma()) return;
    const int capability = lab::device::compute_capability();
    const std::string cause =
        lab::device::is_host_build() ? "this run is on the CPU"
        : capability < 80
            ? lab::text("the ", lab::device::name(), " is sm_", capability)
            : lab::text("this build is for older cards (rebuild with `make ARCH=", capability, "`)");
    throw lab::RunError(lab::text("--engine tensor needs a GPU of sm_80 or later, and ", cause,
                                  "; --engine tuned runs anywhere"));
}

TensorRun multiply_tensor(const Problem& problem, float* out) {
    if (problem.n < fewest_terms) {
        return {multiply_tuned(problem, out), lab::text("floats make sums of fewer than ", fewest_terms,
                                                        " terms more accurately than tensor cores")};
    }
    std::string why_tuned;
    {
        DeviceOperands operands(problem.n);
        tensor::Workspace workspace(problem.n);
        const double copy_in = operands.upload(problem);
        workspace.split(operands.get());
        why_tuned = why_not_accurate(workspace.survey());
        if (why_tuned.empty()) {
            tensor::multiply(operands.get(), workspace);  // loads the kernels before the clock starts
            GpuTimer timer;
            const lab::Launch launch = tensor::multiply(operands.get(), workspace);
            const double seconds = timer.seconds();
            return {{seconds, copy_in + operands.download(out), launch}, ""};
        }
    }
    return {multiply_tuned(problem, out), why_tuned};
}

double tensor_device_bytes(int n) {
    return std::max(DeviceOperands::bytes(n) + tensor::Workspace::bytes(n), tuned_device_bytes(n));
}

}  // namespace matmul
