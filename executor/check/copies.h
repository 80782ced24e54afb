// A copy or a cudaMemset: its place in the order of streams, and the bytes that it writes.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void check_copy(const Copy& copy);
void finish_copy(const Copy& copy);

}  // namespace cuda_host::watched
