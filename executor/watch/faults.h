// Signals. A crash is an event too, and some faults are only the way in which a bad address shows.
#pragma once

namespace cuda_host::watched {

void catch_signals();
// For the calling host thread, since a stack that has overflowed is of no use.
void make_stack_for_signals();

// The instruction that a signal has interrupted.
const void* instruction_of(const void* context);

}  // namespace cuda_host::watched
