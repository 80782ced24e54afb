// Which kernels the tuned engine runs, and how it lays out a plate for them.
#pragma once

#include <vector>

#include "kernels.h"

namespace stencil {

enum class Kernel { cells, tiles, resident_tiles, narrow_strips, wide_strips };

struct Pass {
    Kernel kernel;
    int steps;
    int halo = 0;  // of tiles
};

struct Passes {
    Pass pass;
    int count;
};

// All that a plan depends on, so that the plan for any card can be tested without it.
struct Card {
    int multiprocessors;
    int compute_capability;
    size_t shared_bytes;  // of a block
    int resident_tiles;
    bool wide_strips = false;
};

Card this_card();

constexpr int strip_width(Kernel kernel) { return kernel == Kernel::wide_strips ? wide_strip : narrow_strip; }

constexpr bool uses_strips(Pass pass) {
    return pass.kernel == Kernel::narrow_strips || pass.kernel == Kernel::wide_strips;
}

bool can_run(Pass pass, Layout layout, const Card& card);

// With the margin that strips need.
Layout strip_layout(Extent size);

// A margin only for a plate that is large enough for strips, so that a thin one takes no extra memory.
Layout best_layout(Extent size);

// The doubles to allocate, and how far into them cell (0, 0) lies.
long array_length(Layout layout);
long array_origin(Layout layout);

// The passes that should take the least time for `steps` in all, the longest run first.
std::vector<Passes> best_plan(Layout layout, int steps, const Card& card);

}  // namespace stencil
