// Loops that use every core of the host.
#pragma once

#include <cstddef>
#include <functional>

namespace lab {

// The cores that this process may run on. Under Slurm that is fewer than the node has.
int usable_cores();

// Calls task(0) ... task(count - 1), several at a time, starting them in that order. If tasks throw, the rest
// are dropped and the exception of the lowest index is rethrown, so the error does not depend on timing.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

}  // namespace lab
