// How a trace stands in the log. scripts/cuda_labs/trace/records.py reads it.
#pragma once

#include "executor/trace/steps.h"
#include "executor/trace/types.h"

namespace cuda_host::watched::trace {

// From 1, in the order of allocation. 0 is any other memory.
void number_allocation(const Region* region);
unsigned allocation_number(const Region* region);

// These belong to the running launch.
void write_name(const Name& name);
// `stores_only` leaves out its loads. Returns the number of steps written.
size_t write_thread(uint3 block, unsigned thread, const ThreadSteps& steps, bool stores_only = false);

}  // namespace cuda_host::watched::trace
