// How the strips' rows are shared among blocks, one block for each multiprocessor.
#pragma once

#include <algorithm>

#include "kernels.h"

namespace stencil {

// A block walks this many rows more than it stores, to fill and drain its pipeline; on wide strips a few
// less.
constexpr int filling_rows = 87;

// Strips of one width, margins and all, stand end to end as one stream of rows, and each block stores an
// equal share. The first strip begins at column `left`.
struct Stream {
    int left, width, strips, strip_rows, share, blocks;

    // A block's time, in that of one cell's steps. Measured: a row's shuffles and barriers cost 80 cells.
    long cost() const { return (share + long(filling_rows)) * (width + 80); }
};

// The columns that are left over beside the last whole strip may get a thinner strip, and blocks of their
// own.
struct Streams {
    Stream main, rest;

    int blocks() const { return main.blocks + rest.blocks; }
    long cost() const { return std::max(main.cost(), rest.cost()); }
};

inline Stream make_stream(int left, Extent size, int width, int most_blocks) {
    constexpr int least_share = 16;  // with fewer rows, more blocks would not finish sooner by much
    const int strips = lab::ceil_div(size.x, width - 2 * strip_steps), strip_rows = size.y + 2 * strip_steps;
    const long rows = long(strips) * strip_rows - 2 * strip_steps;
    const int share = std::max(int(lab::ceil_div(rows, most_blocks)), least_share);
    return {left, width, strips, strip_rows, share, int(lab::ceil_div(rows, share))};
}

inline Streams make_streams(Extent size, int width, int multiprocessors) {
    Streams best{make_stream(0, size, width, multiprocessors), {}};
    const int over = size.x % (width - 2 * strip_steps), whole = size.x - over;
    if (whole == 0 || over == 0 || over > thin_strip - 2 * strip_steps) return best;
    for (int blocks = 1; blocks <= multiprocessors / 2; blocks++) {
        const Streams streams{make_stream(0, {whole, size.y}, width, multiprocessors - blocks),
                              make_stream(whole, {over, size.y}, thin_strip, blocks)};
        if (streams.cost() < best.cost()) best = streams;
    }
    return best;
}

}  // namespace stencil
