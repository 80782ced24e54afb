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

// For small boards, up to this many generations. A tile is more than 2 * tile_generations rows, and at most
// 256.
constexpr int tile_generations = 32;
int best_tile_rows(lab::Extent size);
lab::Launch tiles_shape(lab::Extent size, int tile_rows, int generations);
void launch_tiles(GroupBoard from, Group* to, int tile_rows, int generations);

}  // namespace life
