// Decoding, filtering and encoding, each on a thread of its own. Batches go round through the engine's slots,
// so the memory in use does not depend on the length of the clip.
#pragma once

#include <functional>
#include <optional>

#include "engines.h"

namespace video {

struct Pipeline {
    FrameShape shape;
    // Fills in the next frames and returns their times. Fewer than `most` end the clip.
    std::function<std::vector<double>(uint8_t* frames, size_t most)> read;
    std::function<void(const uint8_t* frames, const std::vector<double>& times)> write;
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
