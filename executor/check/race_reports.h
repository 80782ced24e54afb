// What is said of a race within one launch: at which line, and with what advice.
#pragma once

#include "executor/check/releases.h"

namespace cuda_host::watched {

// Two accesses to one place. The later one is the running block's.
struct Race {
    Region* region;
    uintptr_t address;
    size_t bytes;
    Cell earlier, later;

    Flag flag() const { return flag_at(*region, address); }
};

void report_race(const Race& race);
void report_same_value(const Race& race);
// Of two blocks, one or both use an atomic that ends in _block.
void report_narrow_atomic(const Race& race);

// A finding that stands at a fence or an atomic, and has the two accesses as its notes.
Finding race_caused_at(const Race& race, Place place, const std::string& what, const char* advice);

constexpr const char* widen_the_fence =
    "__threadfence_block() orders accesses only for the threads of one block. Use __threadfence().";

}  // namespace cuda_host::watched
