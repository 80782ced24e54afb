// The rungs of ladder/ behind the interface that the pipeline uses.
#include "gpu_filter.h"

namespace video {
namespace {

class RungFilter : public GpuFilter {
  public:
    RungFilter(const ladder::Rung& rung, FrameShape shape, const Effect& effect)
        : GpuFilter(shape), rung_(rung), side_(effect.side), weights_(effect.weights.size()) {
        weights_.upload(effect.weights.data());
    }

    std::optional<lab::Launch> launch() const override { return first_launch_; }

  private:
    std::optional<double> convolve(const uint8_t* in, uint8_t* out, int frames, Target target,
                                   cudaStream_t stream) override {
        CUDA_CHECK(cudaMemsetAsync(out, 0, frames * shape_.bytes(), stream));  // for the rows' padding
        CUDA_CHECK(cudaStreamSynchronize(stream));  // a rung uses the default stream, and waits for it
        const lab::Timing timing = rung_.run({in, out, shape_, frames, weights_.get(), side_, target});
        if (target == Target::video && !first_launch_) first_launch_ = timing.launch;
        return timing.seconds;
    }

    ladder::Rung rung_;
    int side_;
    DeviceBuffer<float> weights_;
    std::optional<lab::Launch> first_launch_;
};

}  // namespace

std::unique_ptr<FrameFilter> make_rung(const ladder::Rung& rung, FrameShape shape, const Effect& effect) {
    return std::make_unique<RungFilter>(rung, shape, effect);
}

}  // namespace video
