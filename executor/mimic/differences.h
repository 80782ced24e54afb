// Places where the executor may not give a GPU's result. Each is named: to the checker, or else on stderr.
#pragma once

#include <ucontext.h>

#include "executor/runtime/observer.h"

namespace cuda_host {

// What the thread did, as in "thread 3 casts -20 to an unsigned char", and what a GPU makes of it.
std::string deed_of(const Difference& difference);
const char* outcome_of(const Difference& difference);

// For SIGFPE in a kernel: gives the division a GPU's result, and steps over it. False if it is something
// else.
bool finish_division(void* context);

}  // namespace cuda_host
