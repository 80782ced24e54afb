// Run it: ./game-of-life random:1 100 256 256 out.csv --engine swap
//
// Swap, and do not copy. The course's kernels spend half of their time on copying the board into
// previous_life. Here a generation reads one board and writes the other, and then the two trade places.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rungs.h"

namespace life::ladder {

__global__ void next_cells(Boards boards) {
    const int X_limit = boards.X_limit, Y_limit = boards.Y_limit;
    // There is no dead border to read any more, so each read has to test for the edge.
    const auto cell = [&](int x, int y) {
        return x >= 0 && x < X_limit && y >= 0 && y < Y_limit ? boards.now[long(x) * boards.pitch + y] : 0;
    };
    for (int x = blockIdx.y * blockDim.y + threadIdx.y; x < X_limit; x += gridDim.y * blockDim.y) {
        for (int y = blockIdx.x * blockDim.x + threadIdx.x; y < Y_limit; y += gridDim.x * blockDim.x) {
            const unsigned neighbours = cell(x - 1, y - 1) + cell(x - 1, y) + cell(x - 1, y + 1) +
                                        cell(x, y - 1) + cell(x, y + 1) +  //
                                        cell(x + 1, y - 1) + cell(x + 1, y) + cell(x + 1, y + 1);
            boards.next[long(x) * boards.pitch + y] =
                cell(x, y) ? neighbours == 2 || neighbours == 3 : neighbours == 3;
        }
    }
}

lab::Timing run_swap(Boards& boards, int generations) {
    dim3 block(32, 8), grid(INT_MAX, INT_MAX);  // to be cut down to a thread for each element
    clamp_launch(grid, block, boards.Y_limit, boards.X_limit);
    load_kernel(next_cells);

    GpuTimer timer;
    for (int generation = 0; generation < generations; generation++) {
        next_cells<<<grid, block>>>(boards);
        std::swap(boards.now, boards.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace life::ladder
