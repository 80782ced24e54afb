// Barriers and shuffles to which not all threads come.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

// Where the first thread of the block waits, until all have come.
struct Barrier {
    const Site* site = nullptr;
    uint3 first_thread{};
    unsigned first_number = 0;
};
inline Barrier barrier;

void come_to_barrier(const Site& site);
void leave_barrier();  // all threads do, or a block starts
void remember_continue(const Site& site);

void report_absent_lane(const Site& site, unsigned lane);

}  // namespace cuda_host::watched
