// One pass over a row of matrices that is cut into runs, as the assignment's Phase_1 and Phase_3 make.
#pragma once

#include <cuda_runtime.h>

namespace mmscan {

struct Walk {
    const float* x;
    float* y;            // null in the first pass
    const float* carry;  // what the first run starts from, or null
    float* totals;  // a padded matrix a run: the first pass writes its product, the second reads their scan
    int n, b, runs;
};

// A run starts from the matrix `start`, and multiplies that by x[next] to x[end - 1].
struct Run {
    __device__ Run(const Walk& walk, long index, int padded_side)
        : next(index * walk.n / walk.runs),
          end((index + 1) * walk.n / walk.runs),
          total(walk.totals + index * padded_side * padded_side),
          start(walk.carry),
          start_side(walk.b) {
        if (index > 0 && walk.y != nullptr) {
            start = total - padded_side * padded_side;
            start_side = padded_side;
        } else if (index > 0 || walk.carry == nullptr) {
            start = walk.x + long(next++) * walk.b * walk.b;
        }
    }

    // If so, Y[0] is X[0] as it stands.
    __device__ bool copies_first(const Walk& walk) const { return walk.y != nullptr && start == walk.x; }

    int next, end;
    float* total;
    const float* start;
    int start_side;
};

// A kernel that makes such a pass, and how to launch it.
struct Walker {
    void (*kernel)(Walk);
    int padded_side, threads;
    int runs_per_block, blocks_per_run;
    int resident;      // the most blocks that are wanted on a multiprocessor
    int shortest_run;  // so many products in a row take about as long as the launches that would share them
                       // out
};

}  // namespace mmscan
