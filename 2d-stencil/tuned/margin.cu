// Ghost cells: a margin around the plate repeats its far edges, so that the strips need not wrap.
#include "common/device/dependent_launch.h"
#include "kernels.h"
#include "rule.cuh"

namespace stencil {
namespace {

constexpr int threads = 256, halo = strip_steps;

// The margin's rows come first, and then the two ends of each of the plate's rows.
HOST_DEVICE constexpr long cells_in_margin_rows(Extent size) { return 2 * halo * (size.x + 2L * halo); }

__global__ void fill_margin(double* plate, Layout layout) {
    const Extent size = layout.size;
    const long index = long(blockIdx.x) * threads + threadIdx.x;
    const long beside = index - cells_in_margin_rows(size), width = size.x + 2L * halo;
    long x = (beside < 0 ? index % width : beside % (2 * halo)) - halo;
    long y = beside < 0 ? index / width - halo : beside / (2 * halo);
    if (beside >= 0 && y >= size.y) return;
    if (beside < 0 && y >= 0) y += size.y;
    if (beside >= 0 && x >= 0) x += size.x;
    lab::wait_for_previous_kernel();
    plate[y * layout.pitch + x] = plate[wrap(y, size.y) * layout.pitch + wrap(x, size.x)];
}

}  // namespace

void launch_fill_margin(double* plate, Layout layout) {
    const long count = cells_in_margin_rows(layout.size) + 2L * halo * layout.size.y;
    lab::launch_dependent(fill_margin, lab::ceil_div(count, threads), threads, 0, plate, layout);
}

}  // namespace stencil
