// Threads that wait for a change which nobody can make.
#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// How many looks in a row came from threads that have been in that very state before.
inline uint64_t circling_looks = 0;
inline bool has_streams = false;

void follow_idle_look(const IdleLook& look);
bool has_stuck_blocks();
void look_after_stuck_blocks();  // when a block starts
void report_stuck_blocks();      // when the launch ends

}  // namespace cuda_host::watched
