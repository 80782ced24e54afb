// --shapes: many scans of one input, for a sweep.
#pragma once

#include <memory>

#include "check.h"
#include "engines.h"

namespace mmscan {

// What does not depend on the shape is done once: MMScan's time, the scan in double, and the copies' times.
class Series {
  public:
    static double host_bytes(Size size) { return 3 * size.bytes(); }

    Series(Size size, uint64_t seed);
    ~Series();
    Series(const Series&) = delete;
    Series& operator=(const Series&) = delete;

    Times scan(CourseShape shape);
    Deviation deviation() const;  // of the last scan
    double serial_seconds() const { return serial_seconds_; }

  private:
    Size size_;
    std::unique_ptr<float[]> x_, y_, expected_;
    double serial_seconds_;
    float scale_ = 1;  // of X[0], and so of every Y[n]
    std::optional<Times> first_;
};

}  // namespace mmscan
