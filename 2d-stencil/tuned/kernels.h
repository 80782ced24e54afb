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

// strips.cu: exactly `strip_steps`, which is also the margin that it needs. A wide strip is faster, and needs
// the shared memory of sm_90. A narrow one fits sm_80. The last strip reads on past the end of its rows.
constexpr int strip_steps = 24;
constexpr int thin_strip = 192, narrow_strip = 320, wide_strip = 448;
size_t strip_shared_bytes(int width);
lab::Launch strips_shape(Extent size, int width);
void launch_strips(double* from, double* to, Layout layout, int width);

// margin.cu: what launch_strips does first.
void launch_fill_margin(double* plate, Layout layout);

}  // namespace stencil
