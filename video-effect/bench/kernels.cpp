// Times are for one 1080p frame, in a run over many more than the L2 cache holds.
#include "../tuned/kernels.h"

#include <cstdio>
#include <numeric>

#include "../program/effect.h"
#include "../program/engines.h"
#include "../video-effect.h"
#include "common/base/errors.h"
#include "common/base/random.h"
#include "common/bench/bench.h"
#include "common/device/device.h"
#include "npp_filter.h"
#include "parts.h"

namespace video {
namespace {

constexpr FrameShape shape{bench_width, bench_height};
constexpr int frames = 60;

Effect random_effect(int side) {
    Effect effect{side, std::vector<float>(side * side)};
    for (int i = 0; i < side * side; i++) effect.weights[i] = float(3 * lab::random_fraction(side, i, 0) - 1);
    const float sum = std::accumulate(effect.weights.begin(), effect.weights.end(), 0.0f);
    for (float& weight : effect.weights) weight /= sum;
    return effect;
}

class KernelBench {
  public:
    KernelBench()
        : batch_(batch_frames_ * shape.bytes()), in_(frames * shape.bytes()), out_(frames * shape.bytes()) {
        for (size_t i = 0; i < batch_.size(); i++) batch_[i] = uint8_t(lab::split_mix(i));
        for (int first = 0; first < frames; first += batch_frames_) {
            CUDA_CHECK(cudaMemcpy(in_.get() + first * shape.bytes(), batch_.data(), batch_.size(),
                                  cudaMemcpyHostToDevice));
        }
    }

    void run(const std::string& name, const Effect& effect) {
        const double taps = double(effect.weights.size()) * double(shape.values());
        const double limit = std::max(2 * double(shape.bytes()) / lab::bench::copy_bytes_per_second(),
                                      taps / lab::bench::float_fmas_per_second());
        std::vector<uint8_t> expected;
        const double course = time_course(effect, expected);
        const auto print = [&](const std::string& engine, double seconds, double least) {
            lab::bench::print({"1080p frame, " + name, engine, seconds, 1, "frames/s", course, least});
        };
        print("course", course, 0);
        if (NppFilter::is_available) {
            const NppFilter npp(effect);
            const auto launch = [&](const Frames& some) { npp.launch(some); };
            print("NPP, 1 frame a call", time(launch, 1, expected, effect.side, NppFilter::tolerance), limit);
            print("NPP, 60 frames a call", time(launch, frames, expected, effect.side, NppFilter::tolerance),
                  limit);
        }
        const auto launch = [&](const Frames& some) { launch_tuned(some, effect, Target::video, nullptr); };
        for (const int count : {batch_frames_, frames}) {
            print(lab::text("tuned, ", count, " a launch"), time(launch, count, expected, 0, 0), limit);
        }
    }

  private:
    // As floats, one batch is already larger than the cache.
    double time_course(const Effect& effect, std::vector<uint8_t>& result) const {
        const auto course = make_course(shape, effect, std::nullopt, std::nullopt);
        const double seconds = lab::bench::median_seconds([&] {
            std::copy(batch_.begin(), batch_.end(), course->pixels(0));
            course->start(0, batch_frames_);
            return course->finish(0) / batch_frames_;
        });
        result.assign(course->pixels(0), course->pixels(0) + batch_.size());
        return seconds;
    }

    // The last batch must equal the course's, but for `margin` pixels at each edge and `tolerance` in a
    // value.
    template <class Launch>
    double time(const Launch& launch, int count, const std::vector<uint8_t>& expected, int margin,
                int tolerance) {
        CUDA_CHECK(cudaMemset(out_.get(), 0x5a, frames * shape.bytes()));
        const double seconds = lab::bench::median_seconds([&] {
            GpuTimer timer;
            for (int first = 0; first < frames; first += count) {
                launch({in_.get() + first * shape.bytes(), out_.get() + first * shape.bytes(), shape, count});
            }
            return timer.seconds() / frames;
        });
        std::vector<uint8_t> found(batch_.size());
        CUDA_CHECK(cudaMemcpy(found.data(), out_.get() + (frames - batch_frames_) * shape.bytes(),
                              found.size(), cudaMemcpyDeviceToHost));
        int worst = 0;
        for (int row = 0; row < batch_frames_ * shape.height; row++) {
            if (row % shape.height < margin || row % shape.height >= shape.height - margin) continue;
            const size_t start = row * shape.pitch(), edge = size_t(3) * margin;
            for (size_t i = start + edge; i < start + shape.row_values() - edge; i++) {
                worst = std::max(worst, std::abs(found[i] - expected[i]));
            }
        }
        lab::bench::require_correct(worst <= tolerance, tolerance > 0 ? "NPP's filter" : "the tuned kernel");
        return seconds;
    }

    const int batch_frames_ = frames_per_batch(shape);  // it divides `frames`
    std::vector<uint8_t> batch_;
    DeviceBuffer<uint8_t> in_, out_;
};

}  // namespace

void bench_kernels() {
    KernelBench bench;
    for (const char* name : {"identity", "edge", "sharpen", "blur"}) bench.run(name, load_effect(name));
    for (const int side : {7, 15, 31}) bench.run(lab::text("any ", side, "x", side), random_effect(side));
    if (!NppFilter::is_available) lab::note("NPP is not installed, so its rows are left out");
}

}  // namespace video
