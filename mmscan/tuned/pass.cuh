// One pass over a row of matrices that is cut into runs, as the assignment's Phase_1 and Phase_3 make.
#pragma once

#include <cuda_runtime.h>

namespace mmscan {

struct Pass {
    const float* x;
    float* y;            // null in the first pass
    const float* carry;  // what the first run starts from, or null
    float* totals;  // a padded matrix a run: the first pass writes its product, the second reads their scan
    int n, b, runs;
};

// A run starts from the matrix `start`, and multiplies that by x[next] to x[end - 1].
struct Run {
    __device__ Run(const Pass& pass, long index, int padded_side)
        : next(index * pass.n / pass.runs),
          end((index + 1) * pass.n / pass.runs),
          total(pass.totals + index * padded_side * padded_side),
          start(pass.carry),
          start_side(pass.b) {
        if (index > 0 && pass.y != nullptr) {
            start = total - padded_side * padded_side;
            start_side = padded_side;
        } else if (index > 0 || pass.carry == nullptr) {
            start = pass.x + long(next++) * pass.b * pass.b;
        }
    }

    // If so, Y[0] is X[0] as it stands.
    __device__ bool copies_first(const Pass& pass) const { return pass.y != nullptr && start == pass.x; }

    int next, end;
    float* total;
    const float* start;
    int start_side;
};

// A kernel that makes such a pass, and how to launch it.
struct PassKernel {
    void (*kernel)(Pass);
    int padded_side, threads;
    int runs_per_block, blocks_per_run;
    int resident;      // the most blocks that are wanted on a multiprocessor
    int shortest_run;  // so many products take about as long as the launches that would share them out
};

}  // namespace mmscan
