// The assignment's file format: one `x,y` line for each live cell.
#pragma once

#include "board.h"
#include "common/files/input_file.h"
#include "common/files/output_file.h"

namespace life {

Board read_cell_list(lab::InputFile& input, Extent size);

// Sorted by x, and then by y.
void write_cell_list(lab::OutputFile& output, const Board& board);

}  // namespace life
