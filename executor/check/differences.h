// Arithmetic that C++ leaves undefined, and code that a GPU would not run.
#pragma once

#include "executor/runtime/observer.h"

namespace cuda_host::watched {

void report_difference(const Difference& difference);

}  // namespace cuda_host::watched
