// Signals. A crash is an event too, and some faults are only the way in which a bad address shows.
#pragma once

namespace cuda_host::watched {

void catch_signals();

}  // namespace cuda_host::watched
