#include "budget.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace video {
namespace {

constexpr double bytes_per_pixel = 2.0 / 8;
// OpenCV's writer runs about this far ahead of its budget before it is reined in.
constexpr double seconds_of_credit = 0.36;
constexpr int coarsest_quantiser = 31;

}  // namespace

Budget::Budget(const Clip& clip)
    : per_frame_(bytes_per_pixel * clip.shape.width * clip.shape.height),
      balance_(per_frame_ * clip.rate * seconds_of_credit) {}

double Budget::grant(double wants, size_t frames) {
    balance_ += per_frame_ * double(frames);
    const double granted = std::min(wants, balance_);
    balance_ -= granted;
    return granted;
}

Squeeze::Squeeze(std::vector<double> finest_bytes, double grant)
    : finest_bytes_(std::move(finest_bytes)), bytes_left_(grant) {}

// A frame's size falls as a power of the quantiser.
int Squeeze::next_quantiser() {
    const double wanted = std::accumulate(finest_bytes_.begin() + long(frame_), finest_bytes_.end(), 0.0);
    const double fitting = finest_quantiser * std::pow(wanted / std::max(bytes_left_, 1.0), 1 / power_);
    quantiser_ = int(std::lround(std::clamp<double>(fitting, finest_quantiser, coarsest_quantiser)));
    return quantiser_;
}

void Squeeze::spent(double bytes) {
    if (frame_ > 0 && quantiser_ > finest_quantiser) {  // the key frame follows a law of its own
        const double seen =
            std::log(finest_bytes_[frame_] / bytes) / std::log(double(quantiser_) / finest_quantiser);
        power_ = (power_ + std::clamp(seen, 0.3, 2.0)) / 2;
    }
    bytes_left_ -= bytes;
    frame_++;
}

}  // namespace video
