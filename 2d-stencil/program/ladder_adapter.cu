// The rungs of ladder/ behind the interface that the driver uses.
#include "common/device/cuda_helpers.h"
#include "engines.h"

namespace stencil {
namespace {

class RungStencil : public Simulation {
  public:
    RungStencil(const ladder::Rung& rung, const Plate& plate)
        : rung_(rung), size_(plate.size()), plate_(std::make_unique<DeviceBuffer<double>>(cells(size_))) {
        plate_->upload(plate.data());
        ladder::Plates none{nullptr, nullptr, size_.x, size_.y};
        launch_ = rung.run(none, 0).launch;  // with no steps, it launches nothing
    }

    double advance(int steps) override {
        auto second = std::make_unique<DeviceBuffer<double>>(cells(size_));
        ladder::Plates plates{plate_->get(), second->get(), size_.x, size_.y};
        const double seconds = rung_.run(plates, steps).seconds;
        if (plates.now == second->get()) plate_ = std::move(second);
        return seconds;
    }

    void read(Plate& plate) override { plate_->download(plate.data()); }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    ladder::Rung rung_;
    Extent size_;
    std::unique_ptr<DeviceBuffer<double>> plate_;
    lab::Launch launch_{};
};

}  // namespace

std::unique_ptr<Simulation> make_rung(const ladder::Rung& rung, const Plate& plate) {
    return std::make_unique<RungStencil>(rung, plate);
}

}  // namespace stencil
