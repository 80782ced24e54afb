// Barriers and shuffles to which not all threads come.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

// Where the first thread of the block waits, until all have come.
struct Barrier {
    const Site* site = nullptr;
    uint3 first_thread{};
};
inline Barrier barrier;

void report_other_barrier(const Site& site);

inline void come_to_barrier(const Site& site) {
    if (!barrier.site) barrier = {&site, threadIdx};
    if (barrier.site != &site) report_other_barrier(site);
}

void report_absent_lane(const Site& site, unsigned lane);

}  // namespace cuda_host::watched
