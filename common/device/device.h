// What the rest of the code may ask about the device. In a host build the device is the host executor.
#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>

namespace lab::device {

bool is_host_build();

// "CUDA 13.0 for sm_75 sm_80", or "the host executor".
std::string build_description();

// Why there is no GPU to use, or nothing if there is one. Throws if a GPU is present and fails.
std::optional<std::string> why_absent();

// Takes about 0.3 s, and may be called from any thread. A failure shows in the next CUDA call.
void create_context();

std::string name();                // "cpu" in a host build
int multiprocessors();             // at least 1
int compute_capability();          // 90 for sm_90
size_t shared_memory_per_block();  // after opting in with cudaFuncSetAttribute
size_t free_memory();

// For tests. While one exists, the multiprocessors and the memory are those of a seventh of an A100, the
// smallest card that a course grants, or this device's own where it has less memory.
struct PretendSlice {
    static constexpr int multiprocessors = 14;
    static constexpr size_t shared_bytes = 163 << 10, free_bytes = 4'500'000'000;
    PretendSlice();
    ~PretendSlice();
    PretendSlice(const PretendSlice&) = delete;
    PretendSlice& operator=(const PretendSlice&) = delete;
};

// Throws if a CUDA call has failed and nobody has taken its error.
void check_last_error();

// What to do about `error` if it is a CUDA error that has a known cure, else "".
std::string cure_for(const std::exception& error);

}  // namespace lab::device
