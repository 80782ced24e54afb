// One step, one thread a cell. It is bound by memory, and wins only where the other kernels would compute
// mostly halo: for a single step, and on a plate a few cells thin.
#include "common/device/cuda_helpers.h"
#include "kernels.h"
#include "rule.cuh"

namespace stencil {
namespace {

constexpr int threads = 256;

__global__ void __launch_bounds__(threads)
    advance_cells(const double* __restrict__ from, double* __restrict__ to, Layout layout) {
    const Extent size = layout.size;
    const long index = long(blockIdx.x) * threads + threadIdx.x;
    if (index >= cells(size)) return;
    const long y = index / size.x, x = index - y * size.x;
    const long up = y == 0 ? size.y - 1 : y - 1, down = y == size.y - 1 ? 0 : y + 1;
    const long left = x == 0 ? size.x - 1 : x - 1, right = x == size.x - 1 ? 0 : x + 1;
    const double* row = from + y * layout.pitch;
    to[y * layout.pitch + x] =
        update(row[x], from[up * layout.pitch + x], from[down * layout.pitch + x], row[left], row[right]);
}

}  // namespace

lab::Launch cells_shape(Extent size) { return {{int(lab::ceil_div(cells(size), threads)), 1}, {threads, 1}}; }

void launch_cells(const double* from, double* to, Layout layout) {
    advance_cells<<<cells_shape(layout.size).grid.x, threads>>>(from, to, layout);
}

}  // namespace stencil
