// Heat spreading over a plate of X_limit columns and Y_limit rows. Both directions wrap round.
//
// matrix           one double a cell, at row * X_limit + column
// previous_matrix  the same with a padding of one cell on each side, which nothing writes or reads
#pragma once

#include "common/device/cuda_helpers.h"

extern const int blockDimSize;

void compute(double* matrix, const double* old, int X_limit, int Y_limit);

// `size` counts doubles, not bytes.
double* allocate_grid_on_device(int size);
void deallocate_grid_on_device(double* matrix);
void copy_grid_to_device(double* host_matrix, double* device_matrix, int size);
void copy_grid_to_host(double* host_matrix, double* device_matrix, int size);

// Advances a plate in device memory, and returns the kernels' time in seconds. With its padding the plate
// must have fewer than 2^31 cells, since the course's sizes are ints.
double run_timesteps(double* matrix, int X_limit, int Y_limit, int timesteps, dim3 grid, dim3 block);
