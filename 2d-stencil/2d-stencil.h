// Heat spreading over a plate of X_limit columns and Y_limit rows. Both directions wrap round.
//
// matrix           one double a cell, at row * X_limit + column
// previous_matrix  the same with a padding of one cell on each side, which nothing writes or reads
#pragma once

#include <memory>

#include "common/device/cuda_helpers.h"

extern const int blockDimSize;

// `size` counts doubles, not bytes.
double* allocate_grid_on_device(int size);
void deallocate_grid_on_device(double* matrix);
void copy_grid_to_device(double* host_matrix, double* device_matrix, int size);
void copy_grid_to_host(double* host_matrix, double* device_matrix, int size);

// A plate in device memory. With its padding it must have fewer than 2^31 cells, since sizes are ints.
class DevicePlate {
  public:
    DevicePlate(double* host_matrix, int columns, int rows);

    // Returns the kernels' time in seconds.
    double run_timesteps(int timesteps, dim3 grid, dim3 block);

    void copy_to(double* host_matrix) const;

  private:
    using Memory = std::unique_ptr<double, void (*)(double*)>;  // a pointer, and the function that frees it

    int X_limit, Y_limit;
    Memory matrix;
};
