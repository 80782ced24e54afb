// Running the blocks of one launch.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

#include <cuda_host/launch.h>
#include <cuda_runtime_api.h>

#include "executor/runtime/observer.h"

namespace cuda_host {

struct Grid {
    Shape shape;
    void (*start_threads)(const void*);
    const void* closure;
    uint64_t blocks;
    uint64_t batch;  // how many blocks a host thread takes at a time
    std::atomic<uint64_t> next_block{0};
    std::atomic<cudaError_t> error{cudaSuccess};

    // A GPU runs many blocks at once, and some kernels count on it. So when all host threads that run blocks
    // are waiting, a helper is started for the next ones.
    std::atomic<int> not_waiting{0};
    std::mutex helpers_mutex{};
    std::vector<std::thread> helpers{};
};

struct BlockRange {
    uint64_t next = 0, end = 0;
};

// Runs blocks on the calling host thread, these first, until none is left. Several may do so at once.
void run_blocks(Grid& grid, BlockRange first = {});
bool start_helper(Grid& grid, BlockRange first);

extern __thread bool runs_kernel;         // whether this host thread is inside one
extern __thread uint64_t block_serial;    // counts the blocks that this host thread has started
extern __thread uint64_t clock_readings;  // by clock64(): a loop that makes them may be waiting for a time
inline unsigned thread_number() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

// Ends the running kernel with an error, if the caller is one of its threads.
void refuse_inside_kernel();

// Giving way only to other warps keeps the lanes of the thread's own warp in step.
enum class GiveWay { to_nobody, to_other_warps, to_all };

// These are for a kernel's thread. The last two end its block or its launch, with no error.
void give_way(GiveWay to_whom);
void wait_for_other_blocks();
[[noreturn]] void end_block();
[[noreturn]] void end_launch();
// This ends it with cudaErrorLaunchFailure.
[[noreturn]] void fail_launch(Stop stop, const char* reason);

}  // namespace cuda_host
