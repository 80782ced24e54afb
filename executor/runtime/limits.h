// The limits of an A100.
#pragma once

#include <optional>

#include <cuda_runtime_api.h>

namespace cuda_host {

constexpr int max_block_threads = 1024;
constexpr dim3 max_block(1024, 1024, 64);
constexpr dim3 max_grid(2147483647, 65535, 65535);
constexpr size_t default_shared_bytes = 48 << 10;
constexpr size_t max_shared_bytes = 163 << 10;
// The device reports fewer. This many bound a cooperative launch, since programs count on a real card's.
constexpr int real_multiprocessors = 108;

// The dynamic shared memory that cudaFuncSetAttribute has allowed this kernel, or with no kernel, any.
std::optional<size_t> opted_in_shared(const void* kernel);
inline size_t shared_limit(const void* kernel) {
    return opted_in_shared(kernel).value_or(default_shared_bytes);
}

}  // namespace cuda_host
