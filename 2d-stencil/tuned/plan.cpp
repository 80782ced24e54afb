// Each possible pass gets an estimate in clock cycles. The constants were fitted on an H100; other cards
// differ mostly in their number of SMs and their rate for doubles, which the estimates take into account.
#include "plan.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/device/device.h"
#include "streams.h"

namespace stencil {
namespace {

constexpr double launch_cycles = 6000;
constexpr double grid_barrier_cycles = 2500;
constexpr double tile_transfer_cycles = 1500;  // for one SM to load a tile and store its core
constexpr double cells_per_cycle = 0.65;       // that memory lets one SM read and write
constexpr double operations_per_cell = 5;

// The share of the time in which the units for doubles are at work.
constexpr double tile_efficiency = 0.75;

// A kernel that runs for seconds would be stopped on a card that also drives a screen.
constexpr int longest_pass = 6000;

// Doubles a cycle in one SM. Cards made for graphics have next to none.
double double_units(const Card& card) {
    if (card.compute_capability % 10 != 0 || card.compute_capability > 100) return 2;
    return card.compute_capability >= 90 ? 64 : 32;
}

double cycles(Extent size, Pass pass, const Card& card) {
    const double memory = double(cells(size)) / card.multiprocessors / cells_per_cycle;
    const double per_cell = operations_per_cell / double_units(card);
    if (pass.kernel == Kernel::cells) {
        return launch_cycles + std::max(memory, per_cell * double(cells(size)) / card.multiprocessors);
    }
    if (uses_strips(pass)) {
        const Streams streams = make_streams(size, strip_width(pass.kernel), card.multiprocessors);
        return 2 * launch_cycles + double(streams.cost()) * pass.steps * per_cell;
    }
    const double tiles = lab::ceil_div(tiles_shape(size, pass.halo).grid.x, card.multiprocessors);
    const double arithmetic = double(cells(tile)) * pass.steps * per_cell / tile_efficiency;
    const int rounds = lab::ceil_div(pass.steps, pass.halo);
    return launch_cycles + (rounds - 1) * grid_barrier_cycles +
           std::max(memory, tiles * (arithmetic + rounds * tile_transfer_cycles));
}

std::vector<Pass> passes_within(int steps) {
    std::vector<Pass> passes{{Kernel::cells, 1}};
    for (int halo = 2; halo <= largest_halo; halo += 2) {
        passes.push_back({Kernel::tiles, std::min(steps, halo), halo});
        if (steps > halo) passes.push_back({Kernel::resident_tiles, std::min(steps, longest_pass), halo});
    }
    if (steps >= strip_steps) {
        passes.push_back({Kernel::narrow_strips, strip_steps});
        passes.push_back({Kernel::wide_strips, strip_steps});
    }
    return passes;
}

// A plan repeats one pass as often as it goes, and then follows the best plan for the steps left over.
class Planner {
  public:
    struct Choice {
        Pass pass;
        double cycles;  // of the whole plan
    };

    Planner(Layout layout, Card card) : layout_(layout), card_(card) {}

    Choice best(int steps) {
        if (const auto found = known_.find(steps); found != known_.end()) return found->second;
        Choice choice{{Kernel::cells, 1}, HUGE_VAL};
        for (const Pass& pass : passes_within(steps)) {
            if (!can_run(pass, layout_, card_)) continue;
            const int count = steps / pass.steps, rest = steps % pass.steps;
            const double total =
                count * cycles(layout_.size, pass, card_) + (rest > 0 ? best(rest).cycles : 0);
            if (total < choice.cycles) choice = {pass, total};
        }
        return known_[steps] = choice;
    }

  private:
    Layout layout_;
    Card card_;
    std::map<int, Choice> known_;
};

}  // namespace

Card this_card() {
    return {lab::device::multiprocessors(), lab::device::compute_capability(),
            lab::device::shared_memory_per_block(), most_resident_tiles(), has_wide_strips()};
}

bool can_run(Pass pass, Layout layout, const Card& card) {
    if (pass.kernel == Kernel::wide_strips && !card.wide_strips) return false;
    if (uses_strips(pass)) {
        return layout.margin >= strip_steps &&
               strip_shared_bytes(strip_width(pass.kernel)) <= card.shared_bytes;
    }
    return pass.kernel != Kernel::resident_tiles ||
           tiles_shape(layout.size, pass.halo).grid.x <= card.resident_tiles;
}

Layout strip_layout(Extent size) {
    constexpr long cache_line = 16;
    return {size, cache_line * lab::ceil_div(size.x + 2L * strip_steps, cache_line), strip_steps};
}

Layout best_layout(Extent size) {
    if (std::min(size.x, size.y) >= 256 && cells(size) > 1 << 20) return strip_layout(size);
    // Tiles load pairs of cells from rows of even length. cudaMemcpy2D is slow on short rows and refuses huge
    // ones.
    const bool pad = size.x >= tile.x && size.x < 1 << 27;
    return {size, size.x + (pad ? size.x % 2 : 0), 0};
}

long array_length(Layout layout) {
    return layout.pitch * (layout.size.y + 2L * layout.margin) + (layout.margin > 0 ? wide_strip : 0);
}

long array_origin(Layout layout) { return layout.margin * (layout.pitch + 1); }

std::vector<Passes> best_plan(Layout layout, int steps, const Card& card) {
    Planner planner(layout, card);
    std::vector<Passes> plan;
    while (steps > 0) {
        const Pass pass = planner.best(steps).pass;
        plan.push_back({pass, steps / pass.steps});
        steps %= pass.steps;
    }
    return plan;
}

}  // namespace stencil
