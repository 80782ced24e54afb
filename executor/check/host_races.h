// Races between the host and a launch or copy that it has not waited for.
#pragma once

#include "executor/check/timeline.h"

namespace cuda_host::watched {

void check_host_access(Region& region, const void* instruction, uintptr_t address, size_t bytes,
                       Access access);
// The host is about to compare and swap here. Its plain read of the place was only a first guess.
void excuse_hosts_guess(uintptr_t address);

}  // namespace cuda_host::watched
