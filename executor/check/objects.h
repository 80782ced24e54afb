// A virtual call on an object that the host built. Such an object points to the host's table of functions.
//
// Here both sides have the same table. So a call is wrong if the host has put a pointer to its table into
// memory that the launch uses, and no kernel has built an object of that class.
#pragma once

#include "executor/check/addresses.h"

namespace cuda_host::watched {

void find_host_objects(const Copy& upload, const Region& to);
void note_built_object(uintptr_t address, uintptr_t table);

// The running thread reads a constant, which may be an entry of such a table.
void check_virtual_call(const Site& site, uintptr_t entry);

}  // namespace cuda_host::watched
