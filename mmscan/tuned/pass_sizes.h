// The sizes of the kernels for B from 17 to 128, as tuned on an H100. Each keeps within the 48 KB of shared
// memory that all cards have.
//
//   side                          matrices are padded with zeros to this
//   band_rows                     the rows of the running product that one block has
//   thread_rows, thread_columns   a thread's register tile
//   slice_rows, stages            the ring buffer for X has this many stages of this many rows
//   teams                         the runs that share a block
//   resident, shortest_run        see PassKernel
#pragma once

namespace mmscan {

// A short scan leaves most of the card idle, so many threads with small register tiles finish first.
struct ShortFloats32 {
    static constexpr int side = 32, band_rows = 32, thread_rows = 2, thread_columns = 4;
    static constexpr int slice_rows = 32, stages = 2, teams = 1, resident = 4, shortest_run = 10;
};

struct Floats24 {
    static constexpr int side = 24, band_rows = 24, thread_rows = 3, thread_columns = 12;
    static constexpr int slice_rows = 8, stages = 4, teams = 2, resident = 12, shortest_run = 4;
};

struct Floats32 {
    static constexpr int side = 32, band_rows = 32, thread_rows = 8, thread_columns = 8;
    static constexpr int slice_rows = 16, stages = 2, teams = 2, resident = 12, shortest_run = 4;
};

struct Floats48 {
    static constexpr int side = 48, band_rows = 48, thread_rows = 6, thread_columns = 12;
    static constexpr int slice_rows = 8, stages = 4, teams = 1, resident = 12, shortest_run = 4;
};

struct Floats64 {
    static constexpr int side = 64, band_rows = 64, thread_rows = 8, thread_columns = 8;
    static constexpr int slice_rows = 16, stages = 3, teams = 1, resident = 6, shortest_run = 4;
};

struct Floats96 {
    static constexpr int side = 96, band_rows = 48, thread_rows = 6, thread_columns = 12;
    static constexpr int slice_rows = 8, stages = 3, teams = 1, resident = 6, shortest_run = 4;
};

struct Floats128 {
    static constexpr int side = 128, band_rows = 32, thread_rows = 8, thread_columns = 8;
    static constexpr int slice_rows = 16, stages = 3, teams = 1, resident = 4, shortest_run = 4;
};

// On tensor cores a stage is a whole matrix, and a warp has `row_tiles` times 16 rows of the product.
struct Tensors32 {
    static constexpr int side = 32, row_tiles = 1, stages = 3, resident = 6, shortest_run = 6;
};

struct Tensors64 {
    static constexpr int side = 64, row_tiles = 1, stages = 2, resident = 2, shortest_run = 6;
};

}  // namespace mmscan
