// Memory that is read, or copied back, before anything has written it.
#pragma once

#include <cstring>

#include "executor/check/shadow.h"

namespace cuda_host::watched {

// The host may write managed memory from code that is not watched, as by fread. So that memory starts out
// full of this word, and counts as written where it has changed.
constexpr uint32_t fresh_word = 0x1badc0de;

void make_fresh(Region& region);
void see_host_writes(Region& region, size_t offset);

inline bool looks_fresh(uintptr_t address) {
    return memcmp(reinterpret_cast<void*>(address & ~uintptr_t(3)), &fresh_word, sizeof fresh_word) == 0;
}

// A kernel reads `bytes`, of which some or all are unwritten.
void read_unwritten(Region& region, const Site& site, uintptr_t address, size_t bytes, size_t unwritten);
void host_reads_fresh(Region& region, const void* instruction, uintptr_t address, size_t bytes);

// Either region is null for ordinary host memory.
void copy_writtenness(const Copy& copy, Region* to, Region* from, Place place);

}  // namespace cuda_host::watched
