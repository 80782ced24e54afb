// The `tuned` engine: the plate on the device, and the loop that follows a plan.
#include <utility>

#include "../program/engines.h"
#include "common/device/staged_copy.h"

namespace stencil {
namespace {

class DeviceArray {
  public:
    explicit DeviceArray(Layout layout) : buffer_(array_length(layout)), origin_(array_origin(layout)) {
        if (layout.margin > 0) buffer_.clear();  // the last strip reads what nothing has written
    }

    double* cells() const { return buffer_.get() + origin_; }

  private:
    DeviceBuffer<double> buffer_;
    long origin_;
};

lab::Rows rows_of(Layout layout) {
    return {layout.size.x * sizeof(double), size_t(layout.size.y), layout.pitch * sizeof(double)};
}

// Returns whether the result is in `to`.
bool launch_pass(Pass pass, double* from, double* to, Layout layout) {
    switch (pass.kernel) {
        case Kernel::cells: launch_cells(from, to, layout); break;
        case Kernel::tiles: launch_tiles(from, to, layout, pass.halo, pass.steps); break;
        case Kernel::resident_tiles: launch_resident_tiles(from, to, layout, pass.halo, pass.steps); break;
        case Kernel::narrow_strips: launch_narrow_strips(from, to, layout); break;
        case Kernel::wide_strips: launch_wide_strips(from, to, layout); break;
    }
    check_launches();
    return pass.kernel != Kernel::resident_tiles || lab::ceil_div(pass.steps, pass.halo) % 2 == 1;
}

lab::Launch shape_of(Pass pass, Extent size) {
    if (pass.kernel == Kernel::cells) return cells_shape(size);
    if (pass.kernel == Kernel::narrow_strips) return narrow_strips_shape(size);
    if (pass.kernel == Kernel::wide_strips) return wide_strips_shape(size);
    return tiles_shape(size, pass.halo);
}

// A kernel's first launch loads it, which should not be on the clock. A plate of one cell serves for that.
void warm_up(const Card& card, bool with_strips) {
    const Layout layout = strip_layout({1, 1});
    const DeviceArray from(layout), to(layout);
    const Pass passes[] = {{Kernel::cells, 1},
                           {Kernel::tiles, 1, 2},
                           {Kernel::resident_tiles, 3, 2},
                           {Kernel::narrow_strips, strip_steps},
                           {Kernel::wide_strips, strip_steps}};
    for (const Pass& pass : passes) {
        if (can_run(pass, layout, card) && (with_strips || !uses_strips(pass))) {
            launch_pass(pass, from.cells(), to.cells(), layout);
        }
    }
}

class TunedStencil : public Simulation {
  public:
    TunedStencil(const Plate& plate, Layout layout, std::optional<Pass> forced)
        : layout_(layout), forced_(forced), now_(std::make_unique<DeviceArray>(layout)) {
        lab::upload(now_->cells(), plate.data(), rows_of(layout));
        warm_up(card_, layout.margin > 0);
    }

    double advance(int steps) override {
        const std::vector<Passes> plan = plan_for(steps);
        if (plan.empty()) return 0;
        auto spare = std::make_unique<DeviceArray>(layout_);
        if (steps > most_steps_) {
            most_steps_ = steps;
            launch_ = shape_of(plan.front().pass, layout_.size);
        }
        GpuTimer timer;
        for (const auto& [pass, count] : plan) {
            for (int done = 0; done < count; done++) {
                if (launch_pass(pass, now_->cells(), spare->cells(), layout_)) std::swap(now_, spare);
            }
        }
        return timer.seconds();
    }

    void read(Plate& plate) override { lab::download(plate.data(), now_->cells(), rows_of(layout_)); }

    std::optional<lab::Launch> launch() const override { return launch_; }

    int steps_per_pass() const override { return strip_steps; }

  private:
    std::vector<Passes> plan_for(int steps) const {
        if (!forced_ || steps < forced_->steps) return best_plan(layout_, steps, card_);
        std::vector<Passes> plan = best_plan(layout_, steps % forced_->steps, card_);
        plan.insert(plan.begin(), {*forced_, steps / forced_->steps});
        return plan;
    }

    Layout layout_;
    Card card_ = this_card();
    std::optional<Pass> forced_;
    std::unique_ptr<DeviceArray> now_;
    std::optional<lab::Launch> launch_;  // of the longest advance
    int most_steps_ = 0;
};

}  // namespace

std::unique_ptr<Simulation> make_tuned(const Plate& plate, std::optional<Pass> forced) {
    const Layout layout =
        forced && uses_strips(*forced) ? strip_layout(plate.size()) : best_layout(plate.size());
    return std::make_unique<TunedStencil>(plate, layout, forced);
}

}  // namespace stencil
