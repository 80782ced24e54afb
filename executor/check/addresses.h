// Addresses that kernels or the host must not touch.
#pragma once

#include "executor/check/shadow.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {

// A launch that fails leaves its outputs unwritten, which is then no news.
void excuse_outputs(const std::vector<uintptr_t>& pointers);
[[noreturn]] void give_up_launch();

// Reports the address, and returns only if the access can do no harm.
void check_stray(Site& site, uintptr_t address, size_t bytes);
void check_passed_variable(const Region& region, const Site& site);
void report_wrong_free(const void* instruction, const Region& region);
void report_misaligned(const void* instruction, uintptr_t address, size_t alignment);

// `instruction` tells one mistake from another. With a size of 0, it is the one that has just faulted.
void host_access(const void* instruction, uintptr_t address, size_t bytes, Access access);

}  // namespace cuda_host::watched
