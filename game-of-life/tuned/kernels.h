// The tuned engine's three kernels. Each pass reads `from` and writes a board of the same size at `to`.
#pragma once

#include "common/device/launch.h"
#include "group.cuh"

namespace life {

// For large boards, always this many generations in a pass. The two arrays trade places after each, so the
// result is in `spare` after an odd number. `counts` is device memory for an int more than the shape has
// blocks.
constexpr int strip_generations = 8;
int best_band_rows(lab::Extent size);
int best_passes_in_a_launch(lab::Extent size, int band_rows);
lab::Launch strips_shape(lab::Extent size, int band_rows);
void launch_strips(GroupBoard board, Group* spare, int band_rows, int passes, int* counts);

// For small boards, any number of generations up to the shape's.
constexpr int tile_generations = 32;
struct TileShape {
    int rows;    // more than 2 * generations, at most 384, and whole threads (see tiles.cu)
    int groups;  // 1 or 2
    int generations = tile_generations;
};
TileShape best_tile_shape(lab::Extent size);
lab::Launch tiles_shape(lab::Extent size, TileShape tile, int generations);
void launch_tiles(GroupBoard from, Group* to, TileShape tile, int generations);

// For boards of middle size, up to 64 generations. The three functions above hand such shapes on to these.
constexpr int wide_tile_groups = 4;
constexpr int wide_tile_rows[] = {256, 320, 384, 448};
TileShape best_wide_tile_shape(lab::Extent size);
lab::Launch wide_tiles_shape(lab::Extent size, int tile_rows, int generations);
void launch_wide_tiles(GroupBoard from, Group* to, int tile_rows, int generations);

}  // namespace life
