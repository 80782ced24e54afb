// One of Thrust's algorithms runs as a kernel of one thread: see include/cuda_host/thrust.h.
#pragma once

#include "executor/runtime/scheduler.h"

namespace cuda_host {

void run_algorithm(Grid& grid);

}  // namespace cuda_host
