// The files of a simulation: its output, and the numbered snapshots that --every puts beside it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "common/run/run.h"
#include "common/run/simulation.h"

namespace lab {

// The value of --every, or 0 without it. Snapshots are named after `output`, so it must be an ordinary file.
int parse_every(const std::optional<std::string>& value, const std::string& output);

// "out.csv" becomes "out.040.csv" at step 40 of 100: names of one length sort in order.
std::string snapshot_path(const std::string& output, int step, int steps);

class Recording {
  public:
    // Fails now, before any computing, if one of the files could not be written.
    Recording(Run& run, std::string output, Schedule schedule);

    // Runs all steps and returns the kernels' time. `save` writes the present state into a file.
    double record(Stepper& stepper, const std::function<void(OutputFile&)>& save);

  private:
    Run& run_;
    std::string path_;
    Schedule schedule_;
    OutputFile& output_;
};

}  // namespace lab
