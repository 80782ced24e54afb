// The `tuned` engine: one launch a step, between two arrays that trade places.
#include <utility>

#include "../engines.h"
#include "common/device/cuda_helpers.h"

namespace stencil {
namespace {

constexpr int threads = 256;

__global__ void advance_cells(const double* __restrict__ from, double* __restrict__ to, Extent size) {
    const long all = cells(size), cell = long(blockIdx.x) * threads + threadIdx.x;
    if (cell >= all) return;
    const long x = cell % size.x;
    const long up = cell - size.x + (cell < size.x ? all : 0);
    const long down = cell + size.x - (cell + size.x >= all ? all : 0);
    const long left = cell - 1 + (x == 0 ? size.x : 0), right = cell + 1 - (x == size.x - 1 ? size.x : 0);
    to[cell] = (from[cell] + from[up] + from[down] + from[left] + from[right]) * 0.2;
}

class TunedStencil : public Simulation {
  public:
    explicit TunedStencil(const Plate& plate)
        : size_(plate.size()), now_(std::make_unique<DeviceBuffer<double>>(cells(size_))) {
        now_->upload(plate.data());
    }

    double advance(int steps) override {
        auto next = std::make_unique<DeviceBuffer<double>>(cells(size_));
        advance_cells<<<1, threads>>>(now_->get(), next->get(), Extent{0, 0});
        GpuTimer timer;
        for (int step = 0; step < steps; step++) {
            advance_cells<<<launch()->grid.x, threads>>>(now_->get(), next->get(), size_);
            std::swap(now_, next);
        }
        return timer.seconds();
    }

    void read(Plate& plate) override { now_->download(plate.data()); }

    std::optional<lab::Launch> launch() const override {
        return lab::Launch{{int(lab::ceil_div(cells(size_), threads)), 1}, {threads, 1}};
    }

  private:
    Extent size_;
    std::unique_ptr<DeviceBuffer<double>> now_;
};

}  // namespace

std::unique_ptr<Simulation> make_tuned(Plate plate) { return std::make_unique<TunedStencil>(plate); }

}  // namespace stencil
