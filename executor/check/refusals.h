// Launches, copies and other calls that CUDA refuses.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void report_refusal(const Refusal& refusal);

// Whether it has too many registers is for scripts/cuda_labs/watched/registers.py to say.
void note_large_block(dim3 block);

// Ends the running launch if the __shared__ variables that it has entered are too large.
void check_shared_bytes();

}  // namespace cuda_host::watched
