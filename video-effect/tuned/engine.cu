// The `tuned` engine: one launch a batch.
#include "../program/gpu_filter.h"
#include "kernels.h"

namespace video {
namespace {

class TunedFilter : public GpuFilter {
  public:
    TunedFilter(FrameShape shape, Effect effect) : GpuFilter(shape), effect_(std::move(effect)) {
        if (effect_.side <= largest_sliding_side) load_sliding(effect_);
        load_tiled();
        time_queued_kernels();
    }

    std::optional<lab::Launch> launch() const override { return first_launch_; }

  private:
    std::optional<double> convolve(const uint8_t* in, uint8_t* out, int frames, Target target,
                                   cudaStream_t stream) override {
        const lab::Launch shape = launch_tuned({in, out, shape_, frames}, effect_, target, stream);
        if (target == Target::video && !first_launch_) first_launch_ = shape;
        return std::nullopt;
    }

    Effect effect_;
    std::optional<lab::Launch> first_launch_;
};

}  // namespace

lab::Launch launch_tuned(const Frames& frames, const Effect& effect, Target target, cudaStream_t stream) {
    if (target == Target::video && effect.side <= largest_sliding_side)
        return launch_sliding(frames, effect, stream);
    return launch_tiled(frames, effect, target, stream);
}

std::unique_ptr<FrameFilter> make_tuned(FrameShape shape, const Effect& effect) {
    return std::make_unique<TunedFilter>(shape, effect);
}

}  // namespace video
