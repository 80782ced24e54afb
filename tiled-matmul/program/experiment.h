// The assignment's experiment: one pair of matrices, multiplied on the device and on the CPU, and compared.
#pragma once

#include <optional>

#include "arguments.h"
#include "check.h"
#include "common/base/host_array.h"

namespace matmul {

struct Input {
    int n;
    lab::HostArray<float> a, b;
    double setup_seconds;  // of initialising them; reading files does not count
};

Input make_built_in(int n, const std::string& engine);

struct Verdict {
    bool passed;
    bool against_double;  // the tensor cores' test, in place of `verify`
    Errors errors;
};

// A part is absent if the arguments leave it out.
struct Figures {
    double setup_seconds;
    std::optional<double> cpu_seconds;
    std::optional<DeviceRun> device;
    std::optional<Verdict> verdict;
    std::string why_tuned;  // why the tuned engine stood in for the tensor cores

    double speed_up() const { return *cpu_seconds / device->kernel_seconds; }
    double speed_up_with_transfers() const {
        return (setup_seconds + *cpu_seconds) / (device->kernel_seconds + device->transfer_seconds);
    }
};

class Experiment {
  public:
    Experiment(Arguments arguments, Input input)
        : arguments_(std::move(arguments)), input_(std::move(input)) {}

    static double host_bytes(const Arguments& arguments, int n);
    static double device_bytes(const Arguments& arguments, int n);

    // The CPU's product is made once, however many tile widths are tried.
    Figures run(int tile);

    // Negates A, so that the last product, which may still lie on the card, cannot pass for the next.
    void negate();

    int n() const { return input_.n; }
    const float* product() const {
        return arguments_.engine == "serial" ? on_host_.data() : on_device_.data();
    }

  private:
    Problem problem() const { return {input_.a.data(), input_.b.data(), input_.n}; }
    void run_on_device(int tile, Figures& figures);
    double run_on_host();

    Arguments arguments_;
    Input input_;
    lab::HostArray<float> on_device_, on_host_;
    std::optional<double> cpu_seconds_;
};

}  // namespace matmul
