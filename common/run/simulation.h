// Engines that advance a state step by step, and the one loop that drives them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

// The value of --every, or 0 without it. Snapshots are named after `output`, so it must be an ordinary file.
int parse_every(const std::optional<std::string>& value, const std::string& output);

// "out.csv" becomes "out.040.csv" at step 40 of 100: names of one length sort in order.
std::string snapshot_path(const std::string& output, int step, int steps);

// The files that a run's snapshots will replace.
std::vector<std::string> existing_snapshots(const std::string& output, int steps, int every);

}  // namespace lab
