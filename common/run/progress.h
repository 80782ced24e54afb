// A line on stderr that shows how far a long run is. It appears only on a terminal, and only after a second.
#pragma once

#include <string>

#include "common/base/clock.h"

namespace lab {

class Progress {
  public:
    // `unit` is a plural ("frames"). `total` may be an estimate, or 0 if unknown.
    Progress(std::string unit, long long total);
    ~Progress();  // wipes the line
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    bool is_watched() const { return on_terminal_; }
    void update(long long done);

  private:
    std::string unit_;
    long long total_;
    bool on_terminal_, drawn_ = false;
    Stopwatch elapsed_;
    double next_drawing_ = 1;
};

// "250 of 1000 frames, 125 frames/s, 0:06 left".
std::string progress_line(const std::string& unit, long long done, long long total, double seconds);

}  // namespace lab
