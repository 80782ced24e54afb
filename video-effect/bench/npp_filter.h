// NVIDIA's own 8-bit filter, as the peer of the tuned kernels.
#pragma once

#include "../tuned/kernels.h"

#if __has_include(<nppi_filtering_functions.h>)
#include <nppi_filtering_functions.h>

#include "common/base/errors.h"
#include "common/device/device.h"

namespace video {

class NppFilter {
  public:
    static constexpr bool is_available = true;
    static constexpr int tolerance = 2;  // it has whole weights and a divisor, and truncates

    explicit NppFilter(const Effect& effect) : side_(effect.side), weights_(effect.weights.size()) {
        const auto is_whole = [](float weight) { return weight == std::round(weight); };
        divisor_ = std::all_of(effect.weights.begin(), effect.weights.end(), is_whole) ? 1 : 1 << 16;
        std::vector<Npp32s> flipped;
        for (auto weight = effect.weights.rbegin(); weight != effect.weights.rend(); ++weight) {
            flipped.push_back(Npp32s(std::lround(*weight * float(divisor_))));
        }
        weights_.upload(flipped.data());

        cudaDeviceProp card{};
        CUDA_CHECK(cudaGetDeviceProperties(&card, 0));
        context_.nMultiProcessorCount = card.multiProcessorCount;
        context_.nMaxThreadsPerMultiProcessor = card.maxThreadsPerMultiProcessor;
        context_.nMaxThreadsPerBlock = card.maxThreadsPerBlock;
        context_.nSharedMemPerBlock = card.sharedMemPerBlock;
        context_.nCudaDevAttrComputeCapabilityMajor = card.major;
        context_.nCudaDevAttrComputeCapabilityMinor = card.minor;
    }

    // One call, on the frames as one tall picture. It leaves the picture's border alone.
    void launch(const Frames& frames) const {
        const int half = side_ / 2, pitch = int(frames.shape.pitch()), corner = half * (pitch + 3);
        const NppiSize inside{frames.shape.width - 2 * half, frames.count * frames.shape.height - 2 * half};
        const NppStatus status =
            nppiFilter_8u_C3R_Ctx(frames.in + corner, pitch, frames.out + corner, pitch, inside,
                                  weights_.get(), {side_, side_}, {half, half}, divisor_, context_);
        if (status != NPP_SUCCESS)
            throw lab::RunError(lab::text("nppiFilter failed with status ", int(status)));
    }

  private:
    int side_, divisor_;
    DeviceBuffer<Npp32s> weights_;
    NppStreamContext context_{};
};

}  // namespace video

#else

namespace video {

struct NppFilter {
    static constexpr bool is_available = false;
    static constexpr int tolerance = 0;
    explicit NppFilter(const Effect& /*effect*/) {}
    void launch(const Frames& /*frames*/) const {}
};

}  // namespace video

#endif
