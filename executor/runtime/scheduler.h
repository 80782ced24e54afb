// Running the blocks of one launch.
#pragma once

#include <atomic>
#include <cstdint>

#include <cuda_host/launch.h>
#include <cuda_runtime_api.h>

namespace cuda_host {

struct Grid {
    Shape shape;
    void (*start_threads)(const void*);
    const void* closure;
    uint64_t blocks;
    uint64_t batch;  // how many blocks a host thread takes at a time
    std::atomic<uint64_t> next_block{0};
    std::atomic<cudaError_t> error{cudaSuccess};
};

// Runs blocks on the calling host thread until none is left. Several may do so at once.
void run_blocks(Grid& grid);

// Ends the running kernel with an error, if the caller is one of its threads.
void refuse_inside_kernel();

// These two are for a kernel's thread. The first lets the other threads of its block run, and the second ends
// the launch with no error.
void give_way();
[[noreturn]] void end_launch();

}  // namespace cuda_host
