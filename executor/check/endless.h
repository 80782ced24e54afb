// A thread that runs for long may never end. That is a finding until it does end.
#pragma once

namespace cuda_host::watched {

// For the start and the end of a launch.
void start_timing_threads();
void withdraw_long_thread();

}  // namespace cuda_host::watched
