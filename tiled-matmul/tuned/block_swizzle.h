// Thread block swizzling, or grouped ordering: the order in which blocks take the tiles of the product.
#pragma once

#include "common/device/launch.h"

namespace matmul {

struct Tile {
    int row, column;
};

// Blocks that run at the same time should share rows of A and columns of B, so that most of their fetches
// hit the L2 cache. So the tiles are counted down the columns of a band of rows, one band after another.
HOST_DEVICE inline Tile swizzled_tile(int index, int rows, int columns) {
    constexpr int band_rows = 16;
    const int first_row = index / (band_rows * columns) * band_rows;
    const int height = rows - first_row < band_rows ? rows - first_row : band_rows;
    const int in_band = index % (band_rows * columns);
    return {first_row + in_band % height, in_band / height};
}

}  // namespace matmul
