// What the parts of the host executor's runtime share.
#pragma once

#include <cuda_runtime_api.h>

namespace cuda_host {

// The limits of an A100.
constexpr int max_block_threads = 1024;
constexpr dim3 max_block(1024, 1024, 64);
constexpr dim3 max_grid(2147483647, 65535, 65535);
constexpr size_t default_shared_bytes = 48 << 10;
constexpr size_t max_shared_bytes = 163 << 10;

// A GPU mostly hands out zeroed memory and lets a small overrun pass. Plain nvcc-cpu does the same, so that
// a program earns the same grade on both. Every other build is out to show such mistakes.
#ifdef CUDA_HOST_FORGIVING
constexpr bool forgiving = true;
#else
constexpr bool forgiving = false;
#endif

// What memory holds before it is written. 0xff makes a NaN of a float and -1 of an int.
constexpr unsigned char fresh_byte = forgiving ? 0 : 0xff;

// Keeps an error for this host thread's cudaGetLastError, and returns it.
cudaError_t fail(cudaError_t error);

// As on a GPU, a kernel's fault is the answer to every later call, until cudaDeviceReset.
void set_fault(cudaError_t error);
cudaError_t fault();

// The fault if there is one, else whether the stream exists.
cudaError_t check_stream(cudaStream_t stream);

// The dynamic shared memory that a launch of this kernel may ask for.
size_t shared_limit(const void* kernel);

size_t machine_memory();
void free_all_memory();

// State that must outlive static destructors, which may still free memory or destroy events.
template <class T>
T& immortal() {
    static T* const object = new T();
    return *object;
}

}  // namespace cuda_host
