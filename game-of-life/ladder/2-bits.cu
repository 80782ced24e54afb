// Run it: ./game-of-life random:1 100 256 256 out.csv --engine bits
//
// One bit a cell. A cell is dead or alive, so a word can hold 32 of them, and the board shrinks by as much.
// A thread then updates a whole word, with the bitwise operations of rule.h.
#include <utility>

#include "common/device/cuda_helpers.h"
#include "rule.h"
#include "rungs.h"

namespace life::ladder {

__global__ void next_words(Boards boards) {
    const int X_limit = boards.X_limit, pitch = boards.pitch;
    const auto word = [&](int x, int w) {
        return x >= 0 && x < X_limit && w >= 0 && w < pitch ? boards.now[long(x) * pitch + w] : 0;
    };
    for (int x = blockIdx.y * blockDim.y + threadIdx.y; x < X_limit; x += gridDim.y * blockDim.y) {
        for (int w = blockIdx.x * blockDim.x + threadIdx.x; w < pitch; w += gridDim.x * blockDim.x) {
            const unsigned own = word(x, w);
            const Counts above = count_row(word(x - 1, w - 1), word(x - 1, w), word(x - 1, w + 1));
            const Counts level = count_row(word(x, w - 1), own, word(x, w + 1));
            const Counts below = count_row(word(x + 1, w - 1), word(x + 1, w), word(x + 1, w + 1));
            boards.next[long(x) * pitch + w] =
                apply_rule(own, above, level, below) & cells_of_word(w, boards.Y_limit);
        }
    }
}

lab::Timing run_bits(Boards& boards, int generations) {
    dim3 block(32, 8), grid(INT_MAX, INT_MAX);  // to be cut down to a thread for each element
    clamp_launch(grid, block, boards.pitch, boards.X_limit);
    load_kernel(next_words);

    GpuTimer timer;
    for (int generation = 0; generation < generations; generation++) {
        next_words<<<grid, block>>>(boards);
        std::swap(boards.now, boards.next);
    }
    return {timer.seconds(), grid, block};
}

}  // namespace life::ladder
