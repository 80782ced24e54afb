// Tells the log now and then how far a run has come, so that `cuda-labs check` can show it.
#pragma once

#include <ctime>

#include "executor/watch/launches.h"

namespace cuda_host::watched {

// Called at the start of each block, and after many barriers. It writes a record in each second, at most.
inline void note_progress() {
    static time_t last = time(nullptr);
    if (const time_t now = time(nullptr); std::exchange(last, now) == now || !running().call) return;
    const uint64_t blocks = uint64_t(gridDim.x) * gridDim.y * gridDim.z;
    const uint64_t done = blockIdx.x + gridDim.x * (blockIdx.y + uint64_t(gridDim.y) * blockIdx.z);
    write_record({"progress", running().call->name, std::to_string(running().number), std::to_string(done),
                  std::to_string(blocks)});
}

}  // namespace cuda_host::watched
