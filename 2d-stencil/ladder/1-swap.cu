// Run it: ./2d-stencil sample 100 256 256 1 1 out.csv --engine swap
//
// Swap, and do not copy. The course's kernels spend half of their time on copying the plate into
// previous_matrix. Here a step reads one plate and writes the other, and then the two trade places.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace stencil::ladder {

__global__ void next_cells(Plates plates) {
    const int X_limit = plates.X_limit, Y_limit = plates.Y_limit;
    const auto old = [&](int x, int y) { return plates.now[long(y) * X_limit + x]; };
    for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < Y_limit; y += gridDim.y * blockDim.y) {
        for (int x = blockIdx.x * blockDim.x + threadIdx.x; x < X_limit; x += gridDim.x * blockDim.x) {
            const int up = y == 0 ? Y_limit - 1 : y - 1, down = y == Y_limit - 1 ? 0 : y + 1;
            const int left = x == 0 ? X_limit - 1 : x - 1, right = x == X_limit - 1 ? 0 : x + 1;
            const double sum = old(x, y) + old(x, up) + old(x, down) + old(left, y) + old(right, y);
            plates.next[long(y) * X_limit + x] = sum * 0.2;
        }
    }
}

lab::Timing run_swap(Plates& plates, int steps) {
    dim3 block(32, 8), grid(INT_MAX, INT_MAX);  // to be cut down to a thread for each element
    clamp_launch(grid, block, plates.X_limit, plates.Y_limit);
    load_kernel(next_cells);

    GpuTimer timer;
    for (int step = 0; step < steps; step++) {
        next_cells<<<grid, block>>>(plates);
        std::swap(plates.now, plates.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace stencil::ladder
