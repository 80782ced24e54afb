// Engines that advance a state step by step, and the one loop that drives them.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/device/launch.h"

namespace lab {

// The state stays on the device between calls.
struct Stepper {
    virtual ~Stepper() = default;

    // Returns the kernels' time in seconds.
    virtual double advance(int steps) = 0;

    // The main kernel's shape, or nothing for a serial engine.
    virtual std::optional<Launch> launch() const { return std::nullopt; }

    // Stopping at other multiples than this costs time.
    virtual int steps_per_pass() const { return 1; }
};

template <class State>
struct Simulation : Stepper {
    // `state` already has the right size.
    virtual void read(State& state) = 0;
};

struct Schedule {
    int steps;
    int every;         // a snapshot at step 0 and at each multiple of this; 0 for none
    double cells;      // tells how many steps fit between two updates of the progress line
    std::string unit;  // "generations"
};

// Runs all steps, with progress on a terminal, and returns the kernels' time.
double simulate(Stepper& stepper, const Schedule& schedule, const std::function<void(int step)>& snapshot);

}  // namespace lab
