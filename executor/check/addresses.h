// Addresses that kernels or the host must not touch.
#pragma once

#include "executor/watch/regions.h"

namespace cuda_host::watched {

struct RunningLaunch {
    Place place = 0;
    std::vector<uintptr_t> pointers;  // each word of the arguments that may be one
    std::vector<Region*> regions;     // that it has touched
    std::vector<Site*> sites;         // likewise
    size_t static_shared_bytes = 0;
};
inline RunningLaunch& running() { return immortal<RunningLaunch>(); }

std::vector<uintptr_t> pointers_among(const KernelCall& call);

// A launch that fails leaves its outputs unwritten, which is then no news.
void excuse_outputs(const std::vector<uintptr_t>& pointers);
[[noreturn]] void give_up_launch();

// For an access outside the site's span. Gives the site a new one and returns true, or reports the address.
bool find_span(Site& site, uintptr_t address, size_t bytes);
void report_misaligned(const void* instruction, uintptr_t address, size_t alignment);

// `instruction` tells one mistake from another. With a size of 0, it is the one that has just faulted.
void host_access(const void* instruction, uintptr_t address, size_t bytes, Access access);

}  // namespace cuda_host::watched
