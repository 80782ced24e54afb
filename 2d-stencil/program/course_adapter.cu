// The `course` and `serial` engines: 2d-stencil.cu behind the interface that the driver uses.
#include <algorithm>
#include <climits>
#include <utility>

#include "../2d-stencil.h"
#include "common/base/clock.h"
#include "common/base/errors.h"
#include "engines.h"

namespace stencil {
namespace {

class SerialStencil : public Simulation {
  public:
    explicit SerialStencil(Plate plate) : plate_(std::move(plate)) {}

    double advance(int steps) override {
        Plate next(plate_.size());
        read(next);  // maps its pages before the clock starts
        const lab::Stopwatch watch;
        for (int step = 0; step < steps; step++) {
            compute(next.data(), plate_.data(), next.size().x, next.size().y);
            std::swap(plate_, next);
        }
        return watch.seconds();
    }

    void read(Plate& plate) override { std::copy_n(plate_.data(), cells(plate_.size()), plate.data()); }

  private:
    Plate plate_;
};

class CourseStencil : public Simulation {
  public:
    CourseStencil(Plate& plate, lab::Launch launch)
        : size_(plate.size()),
          launch_(launch),
          matrix_(allocate_grid_on_device(int(cells(size_))), deallocate_grid_on_device) {
        copy_grid_to_device(plate.data(), matrix_.get(), int(cells(size_)));
    }

    double advance(int steps) override {
        return run_timesteps(matrix_.get(), size_.x, size_.y, steps, dim3(launch_.grid.x, launch_.grid.y),
                             dim3(launch_.block.x, launch_.block.y));
    }

    void read(Plate& plate) override { copy_grid_to_host(plate.data(), matrix_.get(), int(cells(size_))); }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    Extent size_;
    lab::Launch launch_;
    std::unique_ptr<double, void (*)(double*)> matrix_;
};

}  // namespace

std::unique_ptr<Simulation> make_serial(Plate plate) {
    return std::make_unique<SerialStencil>(std::move(plate));
}

void require_course_size(Extent size) {
    const long padded = (size.x + 2L) * (size.y + 2L);
    if (padded > INT_MAX) {
        throw lab::RunError(lab::text("this plate has ", padded, " cells with its padding, and the course's ",
                                      "functions count up to ", INT_MAX, ": use --engine tuned"));
    }
}

std::unique_ptr<Simulation> make_course(Plate plate, std::optional<Extent> grid, std::optional<int> block) {
    require_course_size(plate.size());
    return std::make_unique<CourseStencil>(
        plate, lab::square_launch(plate.size(), block.value_or(blockDimSize), grid));
}

}  // namespace stencil
