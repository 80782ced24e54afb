// Time on the host.
#pragma once

#include <chrono>

namespace lab {

class Stopwatch {
  public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

// Includes the loading of shared libraries, and the part of the run before an execv.
double seconds_since_process_start();

}  // namespace lab
