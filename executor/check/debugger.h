// The program's side of `cuda-labs debug`. scripts/cuda_labs/debug/inside_gdb.py is the other.
#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// Who made a mistake and when, in terms that also hold in the unoptimised build that gdb gets.
struct Culprit {
    uint64_t time = 0;    // a cell of order.h without its site, or 0 for the host
    int64_t offset = -1;  // of a racing write in its array. Only a later access shows the race
};

// That thread of the running block, since the last barrier.
Culprit culprit_in_block(unsigned thread);
inline Culprit running_culprit() { return stack_top ? culprit_in_block(running_thread()) : Culprit(); }

void tell_debugger(const char* kind, const Culprit& culprit);  // of a finding
Plugin* make_debugger();                                       // null, unless gdb runs the program

}  // namespace cuda_host::watched
