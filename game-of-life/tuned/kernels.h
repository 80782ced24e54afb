// The tuned engine's two kernels. Each launch reads `from` and writes a board of the same size at `to`.
#pragma once

#include "common/device/launch.h"
#include "group.cuh"

namespace life {

// For large boards, always this many generations.
constexpr int strip_generations = 8;
int best_band_rows(lab::Extent size);
lab::Launch strips_shape(lab::Extent size, int band_rows);
void launch_strips(GroupBoard from, Group* to, int band_rows);

// For small boards, up to this many generations.
constexpr int tile_generations = 32;
struct TileShape {
    int rows;    // more than 2 * tile_generations, at most 384, and whole threads (see tiles.cu)
    int groups;  // 1, 2 or 4
};
TileShape best_tile_shape(lab::Extent size);
lab::Launch tiles_shape(lab::Extent size, TileShape tile, int generations);
void launch_tiles(GroupBoard from, Group* to, TileShape tile, int generations);

}  // namespace life
