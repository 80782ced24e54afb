// A thread's own variables: its arrays, its sums, and the arithmetic of its indices.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

[[noreturn]] void report_local_overrun(const LocalIndex& access);
void report_unset(const Site& site, const char* name, bool is_never_assigned);

// Hashes overflow on purpose. So an overflow is only noted, and gets the blame if an address then goes far
// astray.
void note_overflow(const Site& site);
bool blames_overflow(const Site& access);

}  // namespace cuda_host::watched
