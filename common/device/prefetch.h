#pragma once

#include <cuda_runtime.h>

namespace lab {

// Starts to bring a line of 128 bytes into the L2 cache. Unlike an early load, it holds no registers.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDACC__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace lab
