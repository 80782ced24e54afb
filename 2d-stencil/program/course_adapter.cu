// The `course` engine: 2d-stencil.cu behind the interface that the driver uses.
#include <climits>

#include "../2d-stencil.h"
#include "common/base/errors.h"
#include "engines.h"

namespace stencil {
namespace {

class CourseStencil : public Simulation {
  public:
    CourseStencil(Plate& plate, lab::Launch launch)
        : launch_(launch), plate_(plate.data(), plate.size().x, plate.size().y) {}

    double advance(int steps) override {
        return plate_.run_timesteps(steps, dim3(launch_.grid.x, launch_.grid.y),
                                    dim3(launch_.block.x, launch_.block.y));
    }

    void read(Plate& plate) override { plate_.copy_to(plate.data()); }

    std::optional<lab::Launch> launch() const override { return launch_; }

  private:
    lab::Launch launch_;
    DevicePlate plate_;
};

}  // namespace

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
