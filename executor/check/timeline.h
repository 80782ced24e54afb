// The order of launches, copies and the host, as streams, events and waits give it, and the races among them.
#pragma once

#include "executor/check/shadow.h"

namespace cuda_host::watched {

void add_stream(cudaStream_t stream, bool waits_for_default_stream);
void follow(const Wait& wait);

Operation issue(cudaStream_t stream, Place place, unsigned kernel);

// Checks a use by the operation that was issued last, and keeps it unless the host is about to wait.
void add_use(Region& region, size_t page_offset, const Use& use, bool keep = true);
void check_host_access(Region& region, const void* instruction, uintptr_t address, size_t bytes,
                       Access access);

}  // namespace cuda_host::watched
