// The ways to multiply two square matrices. None of them opens a file or prints.
#pragma once

#include <optional>
#include <string>

#include "../ladder/rungs.h"
#include "common/device/launch.h"

namespace matmul {

// Two matrices of n by n floats in host memory, row by row.
struct Problem {
    const float* a;
    const float* b;
    int n;
};

struct DeviceRun {
    double kernel_seconds, transfer_seconds;
    lab::Launch launch;
};

// Fills `a` and `b` with the handout's input.
void built_in_input(float* a, float* b, int n);

enum class LoopOrder { reordered, handout };

// MatrixMulOnHost on one thread. Returns its time in seconds.
double multiply_serial(const Problem& problem, LoopOrder order, float* out);

// The tile width that the assignment's .cu file names.
int default_tile();

// Without a grid, one with a block for each tile.
DeviceRun multiply_course(const Problem& problem, int tile, float* out,
                          std::optional<lab::Extent> grid = std::nullopt);

// These two give the same bits as multiply_course.
DeviceRun multiply_rung(const ladder::Rung& rung, const Problem& problem, float* out);
DeviceRun multiply_tuned(const Problem& problem, float* out);
double tuned_device_bytes(int n);

// Throws unless the device has tensor cores that this build can use.
void require_tensor_cores();

struct TensorRun {
    DeviceRun run;
    std::string why_tuned;  // empty if the tensor cores made the product, and not multiply_tuned
};

TensorRun multiply_tensor(const Problem& problem, float* out);
double tensor_device_bytes(int n);

}  // namespace matmul
