// The ways to scan. None of them opens a file or prints, and the caller owns the memory.
#pragma once

#include <functional>
#include <optional>

#include "common/device/launch.h"
#include "matrices.h"

namespace mmscan {

struct Times {
    double copy_in = 0, phase_1 = 0, phase_2 = 0, phase_3 = 0, copy_out = 0;
    double elapsed = 0;                 // their sum, or less where they overlap
    std::optional<lab::Launch> launch;  // of the kernel that writes Y

    double kernels() const { return phase_1 + phase_2 + phase_3; }
};

// Returns the seconds that MMScan took.
double scan_serial(Size size, const float* x, float* y);

struct CourseShape {
    int blocks, side;  // G and S
    bool strided = false;
};

double course_device_bytes(Size size, int blocks);

// Throws unless three matrices fit a block's shared memory on this device.
void require_course_fits(int b);

Times scan_course(Size size, const float* x, float* y, CourseShape shape);

// What scan_course runs if the shape is `strided`. X and Y are in device memory.
Times strided_phases(const float* X, float* Y, Size size, CourseShape shape);

// Copies x in and y out around `phases`, which works in device memory.
Times scan_with_copies(Size size, const float* x, float* y,
                       const std::function<Times(const float* X, float* Y)>& phases);

constexpr int largest_tuned_b = 128;

// What scan_tuned allocates on the device when it may take `limit` bytes. Throws if that is too little.
double tuned_device_bytes(Size size, double limit);

Times scan_tuned(Size size, const float* x, float* y, double limit);

}  // namespace mmscan
