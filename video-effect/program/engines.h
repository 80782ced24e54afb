// The ways to filter frames. None of them opens a file or prints.
#pragma once

#include <memory>
#include <optional>

#include "../ladder/rungs.h"
#include "frames.h"

namespace video {

// An engine lends its buffers, the slots, to the pipeline. Each holds a batch of frames, one after another.
class FrameFilter {
  public:
    // One each for the decoder, the engine and the encoder, and one that takes up their unevenness.
    static constexpr int slots = 4;

    virtual ~FrameFilter() = default;

    virtual uint8_t* pixels(int slot) = 0;

    // Begins to filter the slot's first `frames`, in place.
    virtual void start(int slot, int frames) = 0;

    // Waits for that, and returns the kernels' time in seconds. Another thread may start other slots
    // meanwhile.
    virtual double finish(int slot) = 0;

    // Filters one frame into the bytes of the frame CSV, which have the same layout.
    virtual std::vector<uint8_t> csv_bytes(const uint8_t* frame) = 0;

    // The main kernel's shape, or nothing for a serial engine.
    virtual std::optional<lab::Launch> launch() const { return std::nullopt; }
};

// Enough frames to hide the cost of a launch, and few enough bytes to be pinned quickly.
inline int frames_per_batch(FrameShape shape) {
    return int(std::clamp<size_t>((size_t(32) << 20) / shape.bytes(), 1, 8));
}

std::unique_ptr<FrameFilter> make_serial(FrameShape shape, const Effect& effect);

// Without a grid, one that covers the frame. Without a block, blockDimSize.
std::unique_ptr<FrameFilter> make_course(FrameShape shape, const Effect& effect,
                                         std::optional<lab::Extent> grid, std::optional<int> block);

std::unique_ptr<FrameFilter> make_rung(const ladder::Rung& rung, FrameShape shape, const Effect& effect);

std::unique_ptr<FrameFilter> make_tuned(FrameShape shape, const Effect& effect);

}  // namespace video
