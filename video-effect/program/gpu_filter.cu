#include "gpu_filter.h"

namespace video {

GpuFilter::GpuFilter(FrameShape shape)
    : shape_(shape),
      slot_bytes_(shape.bytes() * frames_per_batch(shape)),
      host_(slots * slot_bytes_),
      copies_(slots, slot_bytes_, slot_bytes_) {}

void GpuFilter::start(int slot, int frames) {
    const size_t bytes = frames * shape_.bytes();
    copies_.submit(slot, {pixels(slot), bytes, pixels(slot), bytes},
                   [&](const void* in, void* out, cudaStream_t stream) {
                       own_seconds_[slot] =
                           convolve(static_cast<const uint8_t*>(in), static_cast<uint8_t*>(out), frames,
                                    Target::video, stream);
                   });
}

double GpuFilter::finish(int slot) { return own_seconds_[slot].value_or(copies_.wait(slot).kernels); }

std::vector<uint8_t> GpuFilter::csv_bytes(const uint8_t* frame) {
    std::vector<uint8_t> bytes(shape_.bytes());
    DeviceBuffer<uint8_t> in(bytes.size()), out(bytes.size());
    CUDA_CHECK(cudaDeviceSynchronize());  // an earlier batch may still be using the engine's own buffers
    in.upload(frame);
    convolve(in.get(), out.get(), 1, Target::csv, nullptr);
    check_launches();
    out.download(bytes.data());
    return bytes;
}

}  // namespace video
