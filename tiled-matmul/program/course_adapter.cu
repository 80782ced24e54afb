// The `course` and `serial` engines: tiled-matmul.cu behind the interface that the driver uses.
#include "../tiled-matmul.h"
#include "common/base/clock.h"
#include "engines.h"

namespace matmul {

void built_in_input(float* a, float* b, int n) { initialise(a, b, n); }

double multiply_serial(const Problem& problem, LoopOrder order, float* out) {
    const auto multiply = order == LoopOrder::handout ? MatrixMulOnHostNaive : MatrixMulOnHost;
    const lab::Stopwatch watch;
    multiply(problem.a, problem.b, out, problem.n);
    return watch.seconds();
}

int default_tile() { return default_tile_width; }

DeviceRun multiply_course(const Problem& problem, int tile, float* out, std::optional<lab::Extent> grid) {
    const dim3 blocks = grid ? dim3(grid->x, grid->y) : covering_grid(problem.n, tile);
    const GpuSeconds seconds = MatrixMulOnDevice(problem.a, problem.b, out, problem.n, tile, blocks);
    return {seconds.kernel, seconds.transfers, {{int(blocks.x), int(blocks.y)}, {tile, tile}}};
}

}  // namespace matmul
