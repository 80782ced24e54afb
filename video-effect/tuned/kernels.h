// The tuned kernels. Both read and write bytes, and in between do the course's arithmetic in the course's
// order.
#pragma once

#include "../program/frames.h"
#include "common/device/cuda_helpers.h"

namespace video {

// Frames on the card, one after another: to a kernel, one tall picture.
struct Frames {
    const uint8_t* in;
    uint8_t* out;
    FrameShape shape;
    int count;
};

// A launch_ function queues one kernel, for one frame or more, and returns its shape. A load_ function brings
// that kernel onto the card, which its first launch would otherwise do on the clock.

// Whichever of the two below suits.
lab::Launch launch_tuned(const Frames& frames, const Effect& effect, Target target, cudaStream_t stream);

// For the video, with the kernels that fit in registers.
constexpr int largest_sliding_side = 7;
void load_sliding(const Effect& effect);
lab::Launch launch_sliding(const Frames& frames, const Effect& effect, cudaStream_t stream);

// For any kernel, and for the CSV.
void load_tiled();
lab::Launch launch_tiled(const Frames& frames, const Effect& effect, Target target, cudaStream_t stream);

}  // namespace video
