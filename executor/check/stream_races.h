// Races between launches, copies and the host.
#pragma once

#include "executor/check/timeline.h"

namespace cuda_host::watched {

// Checks a use by the operation that was issued last, and keeps it unless the host is about to wait.
void add_use(Region& region, size_t page_offset, const Use& use, bool keep = true);
void check_host_access(Region& region, const void* instruction, uintptr_t address, size_t bytes,
                       Access access);

}  // namespace cuda_host::watched
