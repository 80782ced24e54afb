// How the tensor engine holds a matrix: each float is scaled and split into two half-precision numbers,
// high + low, which keep 22 or more of its 24 bits. The halves are stored just as the kernels want them in
// shared memory, so fetching them is a plain copy.
//
// A *line* is a row of A or a column of B: k runs along it.
//   core    8 lines by 8 k: 128 bytes, the "core matrix" that ldmatrix and wgmma read
//   k-tile  128 lines by 32 k: the high cores, line group by line group, and then the low ones
//   panel   128 whole lines: their k-tiles, in ascending k
#pragma once

#include <cstdint>

#include "common/device/launch.h"

namespace matmul::tensor {

// One line of a core: 8 halves.
struct alignas(16) Octet {
    uint32_t pairs[4];
};

constexpr int panel_lines = 128;
constexpr int k_tile_depth = 32;

enum Half { high, low };

struct KTile {
    Octet octets[2][panel_lines / 8][k_tile_depth / 8][8];

    HOST_DEVICE Octet& at(Half half, int line, int k) { return octets[half][line / 8][k / 8][line % 8]; }
    HOST_DEVICE const Octet& at(Half half, int line, int k) const {
        return octets[half][line / 8][k / 8][line % 8];
    }

    // The octets from a line's first to this one of the same line.
    HOST_DEVICE static constexpr int offset(Half half, int k) {
        return half * panel_lines * k_tile_depth / 8 + k;
    }
};

// A line's largest value is scaled to 2^14 or a little more: near the top of a half's range, which leaves
// the most room for its small values.
constexpr int top_exponent = 14;

struct SplitMatrix {
    KTile* k_tiles;     // panel after panel
    int* exponents;     // of each line's largest value, before scaling
    int panel_k_tiles;  // in one panel

    HOST_DEVICE KTile* panel(int index) const { return k_tiles + size_t(index) * panel_k_tiles; }
};

}  // namespace matmul::tensor
