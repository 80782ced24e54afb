// Frames as bytes, and the assignment's rules for going from bytes to floats and back.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/device/launch.h"

namespace video {

// Rows of packed BGR bytes. Each row is padded, so that all start where a wide load can.
struct FrameShape {
    static constexpr size_t alignment = 32;
    int width, height;

    HOST_DEVICE size_t row_values() const { return size_t(3) * width; }
    HOST_DEVICE size_t values() const { return row_values() * height; }
    HOST_DEVICE size_t pitch() const { return lab::ceil_div(row_values(), alignment) * alignment; }
    HOST_DEVICE size_t bytes() const { return pitch() * height; }
};

// A square kernel of odd side, row by row.
struct Effect {
    static constexpr int largest_side = 31;
    int side;
    std::vector<float> weights;
};

constexpr float byte_step = 1 / 255.0f;

HOST_DEVICE inline float from_byte(uint8_t byte) { return byte * byte_step; }

// Where a result goes. The assignment makes a byte of it differently for each.
enum class Target { video, csv };

HOST_DEVICE inline uint8_t to_byte(float value, Target target) {
    const float scaled = value * 255.0f;
    if (target == Target::video) return scaled > 255 ? 255 : scaled > 0 ? uint8_t(rintf(scaled)) : 0;
    // A float too large for an int is a multiple of 256.
    return fabsf(scaled) < 2147483648.0f ? uint8_t(int(scaled)) : 0;
}

}  // namespace video
