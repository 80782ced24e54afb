// A program or a launch that ends early.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void report_crash(const void* instruction, int signal);
void report_stop(Stop stop, cudaError_t error, const char* reason);

}  // namespace cuda_host::watched
