// Times that are taken, and output that is expected, while a kernel may still be running.
#pragma once

#include "executor/check/timeline.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

void check_clock(Timer timer);
void check_elapsed_time(cudaEvent_t stop);

void note_printing(const Operation& launch);
void report_lost_printing();

}  // namespace cuda_host::watched
