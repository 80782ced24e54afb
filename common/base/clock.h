// Time on the host.
#pragma once

#include <chrono>

namespace lab {

class Stopwatch {
  public:
    Stopwatch() : start_(Clock::now()) {}
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_;
};

// Includes the loading of shared libraries, and the part of the run before an execv.
double seconds_since_process_start();

}  // namespace lab
