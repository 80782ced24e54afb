// Races between launches and copies.
#pragma once

#include "executor/check/timeline.h"

namespace cuda_host::watched {

// Checks a use by the operation that was issued last, and keeps it unless the host is about to wait.
void add_use(Region& region, size_t page_offset, const Use& use, bool keep = true);
void drop_waited_uses(Page& page);

inline const char* noun(const Operation& operation) { return operation.kernel ? "kernel" : "copy"; }

}  // namespace cuda_host::watched
