// The `course` and `serial` engines: video-effect.cu behind the interface that the pipeline uses.
#include <array>

#include "../video-effect.h"
#include "common/base/clock.h"
#include "gpu_filter.h"

namespace video {
namespace {

class SerialFilter : public FrameFilter {
  public:
    SerialFilter(FrameShape shape, Effect effect)
        : shape_(shape), effect_(std::move(effect)), in_(shape.values()), out_(shape.values()) {
        for (std::vector<uint8_t>& slot : slots_) slot.resize(shape.bytes() * frames_per_batch(shape));
    }

    uint8_t* pixels(int slot) override { return slots_[slot].data(); }

    void start(int slot, int frames) override {
        seconds_[slot] = 0;
        for (int i = 0; i < frames; i++) {
            seconds_[slot] += convolve(pixels(slot) + i * shape_.bytes(), Target::video);
        }
    }

    double finish(int slot) override { return seconds_[slot]; }

    std::vector<uint8_t> csv_bytes(const uint8_t* frame) override {
        std::vector<uint8_t> bytes(frame, frame + shape_.bytes());
        convolve(bytes.data(), Target::csv);
        return bytes;
    }

  private:
    double convolve(uint8_t* frame, Target target) {
        const size_t row = shape_.row_values(), pitch = shape_.pitch();
        for (int y = 0; y < shape_.height; y++) {
            for (size_t i = 0; i < row; i++) in_[y * row + i] = from_byte(frame[y * pitch + i]);
        }
        const lab::Stopwatch watch;
        convolveCPU(in_.data(), out_.data(), shape_.width, shape_.height, effect_.weights.data(),
                    effect_.side, effect_.side);
        const double seconds = watch.seconds();
        for (int y = 0; y < shape_.height; y++) {
            for (size_t i = 0; i < row; i++) frame[y * pitch + i] = to_byte(out_[y * row + i], target);
        }
        return seconds;
    }

    FrameShape shape_;
    Effect effect_;
    std::vector<float> in_, out_;
    std::array<std::vector<uint8_t>, slots> slots_;
    std::array<double, slots> seconds_{};
};

// In these two, a block takes one row of the batch.
constexpr int threads_per_row = 128;

__global__ void bytes_to_floats(const uint8_t* bytes, float* floats, FrameShape shape) {
    for (size_t i = threadIdx.x; i < shape.row_values(); i += blockDim.x) {
        floats[blockIdx.x * shape.row_values() + i] = from_byte(bytes[blockIdx.x * shape.pitch() + i]);
    }
}

__global__ void floats_to_bytes(const float* floats, uint8_t* bytes, FrameShape shape, Target target) {
    const float* row = floats + blockIdx.x * shape.row_values();
    for (size_t i = threadIdx.x; i < shape.pitch(); i += blockDim.x) {
        bytes[blockIdx.x * shape.pitch() + i] = i < shape.row_values() ? to_byte(row[i], target) : 0;
    }
}

class CourseFilter : public GpuFilter {
  public:
    CourseFilter(FrameShape shape, const Effect& effect, lab::Launch launch)
        : GpuFilter(shape),
          side_(effect.side),
          launch_(launch),
          weights_(effect.weights.size()),
          in_(shape.values() * frames_per_batch(shape)),
          out_(shape.values() * frames_per_batch(shape)) {
        weights_.upload(effect.weights.data());
    }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    std::optional<double> convolve(const uint8_t* in, uint8_t* out, int frames, Target target,
                                   cudaStream_t stream) override {
        std::vector<float*> frames_in, frames_out;
        std::vector<cudaStream_t> streams;
        for (int i = 0; i < frames; i++) {
            frames_in.push_back(in_.get() + i * shape_.values());
            frames_out.push_back(out_.get() + i * shape_.values());
            if (size_t(i) < streams_.size()) streams.push_back(streams_[i].get());
        }
        const int rows = frames * shape_.height;
        bytes_to_floats<<<rows, threads_per_row, 0, stream>>>(in, in_.get(), shape_);
        check_launches();
        const double seconds =
            launch_frames(frames_in, frames_out, shape_.width, shape_.height, weights_.get(), side_, side_,
                          streams.data(), int(streams.size()), dim3(launch_.grid.x, launch_.grid.y),
                          dim3(launch_.block.x, launch_.block.y));
        floats_to_bytes<<<rows, threads_per_row, 0, stream>>>(out_.get(), out, shape_, target);
        check_launches();
        return seconds;
    }

    int side_;
    lab::Launch launch_;
    DeviceBuffer<float> weights_, in_, out_;
    std::array<lab::Stream, 4> streams_;
};

}  // namespace

std::unique_ptr<FrameFilter> make_serial(FrameShape shape, const Effect& effect) {
    return std::make_unique<SerialFilter>(shape, effect);
}

std::unique_ptr<FrameFilter> make_course(FrameShape shape, const Effect& effect,
                                         std::optional<lab::Extent> grid, std::optional<int> block) {
    return std::make_unique<CourseFilter>(
        shape, effect, lab::square_launch({shape.width, shape.height}, block.value_or(blockDimSize), grid));
}

}  // namespace video
