// The tuned engine's kernels. A pass takes a plate from one array to another, some steps later.
#pragma once

#include "../program/plate.h"

namespace stencil {

// Cell (x, y) is at y * pitch + x from a pointer to cell (0, 0).
struct Layout {
    Extent size;
    long pitch;
    int margin;  // rows and columns of room on each side, which only the strips use
};

// cells.cu: one step.
lab::Launch cells_shape(Extent size);
void launch_cells(const double* from, double* to, Layout layout);

// tiles.cu: `halo` steps at most, in tiles that overlap by that much on each side. A halo is even.
constexpr Extent tile{64, 72};
constexpr int largest_halo = 30;
lab::Launch tiles_shape(Extent size, int halo);
void launch_tiles(double* from, double* to, Layout layout, int halo, int steps);

// Any number of steps, if all the tiles fit on the card at once. The arrays trade places every `halo`
// steps, so the result is in `from` after an even number of such rounds.
int most_resident_tiles();
void launch_resident_tiles(double* from, double* to, Layout layout, int halo, int steps);

// Strips take exactly `strip_steps`, which is also the margin that they need. The last strip reads on past
// the end of its rows.
constexpr int strip_steps = 24;
constexpr int thin_strip = 192, narrow_strip = 320, wide_strip = 448;
size_t strip_shared_bytes(int width);

// narrow_strips.cu: these fit the shared memory of sm_80.
lab::Launch narrow_strips_shape(Extent size);
void launch_narrow_strips(double* from, double* to, Layout layout);

// wide_strips.cu: faster, where the card is sm_90 and the build has sm_90a.
bool has_wide_strips();
lab::Launch wide_strips_shape(Extent size);
void launch_wide_strips(double* from, double* to, Layout layout);

// margin.cu: ghost cells for the strips.
void launch_fill_margin(double* plate, Layout layout);

}  // namespace stencil
