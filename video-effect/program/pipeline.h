// Decoding, filtering and encoding, each on a thread of its own. Batches go round through the engine's slots,
// so the memory in use does not depend on the length of the clip.
#pragma once

#include <functional>
#include <optional>

#include "engines.h"

namespace video {

struct Pipeline {
    FrameShape shape;
    // Fills in the next frame and returns its time, or nothing at the end.
    std::function<std::optional<double>(uint8_t* frame)> read;
    std::function<void(const uint8_t* frame, double time)> write;
    std::optional<long long> csv_frame;
};

struct Filtered {
    long long frames = 0;
    double kernel_seconds = 0;
    std::vector<uint8_t> csv_bytes;  // empty if there was no such frame
};

// The first exception in any stage stops them all, and is the one thrown from here.
Filtered run_pipeline(const Pipeline& pipeline, FrameFilter& filter);

}  // namespace video
