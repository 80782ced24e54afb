// The `serial` engine: the plain loop, on one core.
#include <algorithm>
#include <utility>

#include "common/base/clock.h"
#include "engines.h"

namespace stencil {
namespace {

void compute(const Plate& previous, Plate& next) {
    const auto [columns, rows] = previous.size();
    for (int y = 0; y < rows; y++) {
        const double* centre = previous.row(y);
        const double* up = previous.row(y == 0 ? rows - 1 : y - 1);
        const double* down = previous.row(y == rows - 1 ? 0 : y + 1);
        for (int x = 0; x < columns; x++) {
            const int left = x == 0 ? columns - 1 : x - 1, right = x == columns - 1 ? 0 : x + 1;
            next.row(y)[x] = (centre[x] + up[x] + down[x] + centre[left] + centre[right]) * 0.2;
        }
    }
}

class SerialStencil : public Simulation {
  public:
    explicit SerialStencil(Plate plate) : plate_(std::move(plate)) {}

    double advance(int steps) override {
        Plate next(plate_.size());
        read(next);  // maps its pages before the clock starts
        const lab::Stopwatch watch;
        for (int step = 0; step < steps; step++) {
            compute(plate_, next);
            std::swap(plate_, next);
        }
        return watch.seconds();
    }

    void read(Plate& plate) override { std::copy_n(plate_.data(), cells(plate_.size()), plate.data()); }

  private:
    Plate plate_;
};

}  // namespace

std::unique_ptr<Simulation> make_serial(Plate plate) {
    return std::make_unique<SerialStencil>(std::move(plate));
}

}  // namespace stencil
