// Conway's Game of Life on a board of X_limit by Y_limit cells. Everything outside the board is dead.
//
// life           one int a cell, 1 or 0, at x * Y_limit + y
// previous_life  the same with a dead border of one cell, so that every cell has eight neighbours to read
#pragma once

#include "common/device/cuda_helpers.h"

extern const int blockDimSize;

void compute(int* life, int* previous_life, int X_limit, int Y_limit);

// Advances a board in device memory, and returns the kernels' time in seconds.
double run_generations(int* life, int* previous_life, int X_limit, int Y_limit, int generations, dim3 grid,
                       dim3 block);
