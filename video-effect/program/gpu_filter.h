// What both GPU engines do around their kernels. Frames cross the bus as bytes, from and to pinned memory.
#pragma once

#include <array>

#include "common/device/copy_pipeline.h"
#include "engines.h"

namespace video {

class GpuFilter : public FrameFilter {
  public:
    explicit GpuFilter(FrameShape shape);

    uint8_t* pixels(int slot) final { return host_.get() + slot * slot_bytes_; }
    void start(int slot, int frames) final;
    double finish(int slot) final;
    std::vector<uint8_t> csv_bytes(const uint8_t* frame) final;

  protected:
    // Queues kernels that write every byte of `out`. Returns a time if only some of them are to count.
    virtual std::optional<double> convolve(const uint8_t* in, uint8_t* out, int frames, Target target,
                                           cudaStream_t stream) = 0;

    // For an engine whose convolve only queues, and leaves the timing to this class.
    void time_queued_kernels() { copies_.expect_busy_host(); }

    const FrameShape shape_;

  private:
    size_t slot_bytes_;
    lab::PinnedBuffer<uint8_t> host_;
    std::array<std::optional<double>, slots> own_seconds_;
    lab::CopyPipeline copies_;
};

}  // namespace video
