// Memory that one line allocates again and again between launches, and that is neither freed nor used again.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void note_allocation(const Region& region);
void report_leaks();

}  // namespace cuda_host::watched
