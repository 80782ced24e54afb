#include "executor/check/barriers.h"

namespace cuda_host::watched {

void report_other_barrier(const Site& site) {
    const auto [low, high] = std::minmax(site.number, barrier.site->number);
    if (!is_first("barrier", low, high)) return;
    report({"barrier",
            "threads of one block wait at different barriers",
            barrier.site->place,
            name_thread(barrier.first_thread, blockIdx) + " waits here",
            {{site.place, who() + " waits here at the same time"}},
            "All threads of a block must come to the same __syncthreads(). Move it out of the `if`, or "
            "give all threads the same number of turns of the loop."});
}

void report_absent_lane(const Site& site, unsigned lane) {
    if (!is_first("shuffle", site.number)) return;
    report({"shuffle",
            "shuffle from a lane that takes no part",
            site.place,
            who() + text(", which is lane %u, reads from lane %u, and gets garbage",
                         running_thread() % warpSize, lane),
            {},
            "That lane has returned, is left out of the mask, or lies beyond the block. Keep all 32 "
            "lanes in the shuffle, and give the idle ones a neutral value such as 0."});
}

}  // namespace cuda_host::watched
