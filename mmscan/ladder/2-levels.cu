// Run it: ./MMScanCUDA 2000 16 --check --engine levels
//
// Phase 2 in parallel. While its one block works, the rest of the card is idle, and the more runs there are,
// the longer that lasts. But phase 2 is itself a scan, so the same three kernels can do it, one level up.
// Runs then cost so little that there can be enough of them to keep every multiprocessor full.
#include <cmath>

#include "phases.h"

namespace mmscan::ladder {

constexpr int shortest_run = 8;

Times run_levels(const float* X, float* Y, int N, int B) {
    const int runs = std::min(lab::ceil_div(N, shortest_run), most_runs), groups = int(std::sqrt(runs));
    const int side = lab::ceil_div(B, 4), bytes = prepare_phases(side);
    const DeviceBuffer<float> R1(size_t(runs) * B * B), R2(size_t(runs) * B * B);
    const DeviceBuffer<float> group_totals(size_t(groups) * B * B), group_scan(size_t(groups) * B * B);
    const dim3 block(side, side);
    Times times;
    times.phase_1 = timed([&] { Phase_1<<<runs, block, bytes>>>(X, R1.get(), N, B); });
    times.phase_2 = timed([&] {
        Phase_1<<<groups, block, bytes>>>(R1.get(), group_totals.get(), runs, B);
        Phase_2<<<1, block, bytes>>>(group_totals.get(), group_scan.get(), groups, B);
        Phase_3<<<groups, block, bytes>>>(R1.get(), group_scan.get(), R2.get(), runs, B);
    });
    times.phase_3 = timed([&] { Phase_3<<<runs, block, bytes>>>(X, R2.get(), Y, N, B); });
    times.launch = {{runs, 1}, {side, side}};
    return times;
}

}  // namespace mmscan::ladder
