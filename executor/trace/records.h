// How a trace stands in the log. scripts/cuda_labs/trace/records.py reads it.
#pragma once

#include "executor/trace/steps.h"
#include "executor/trace/types.h"

namespace cuda_host::watched::trace {

// From 1, in the order of allocation. 0 is any other memory.
void number_allocation(const Region* region);
unsigned allocation_number(const Region* region);

std::string spell_step(const Step& step);

// These belong to the running launch.
void write_name(const Name& name);
// Of `stores` and `global_stores`, it writes the last to each address. Returns the number of steps written.
enum class Kept { all, stores, global_stores };
size_t write_thread(uint3 block, unsigned thread, const ThreadSteps& steps, Kept kept);

}  // namespace cuda_host::watched::trace
