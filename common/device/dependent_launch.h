// Programmatic dependent launch. The card readies a kernel while the one before it is still finishing, which
// saves a microsecond or two between them. It needs sm_90; on other cards these are ordinary launches.
#pragma once

#include "common/device/cuda_helpers.h"

namespace lab {

// A kernel that is launched so must call this before it touches global memory.
__device__ __forceinline__ void wait_for_previous_kernel() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// On the default stream.
template <class... Parameters, class... Arguments>
void launch_dependent(void (*kernel)(Parameters...), dim3 grid, dim3 block, size_t shared_bytes,
                      Arguments... arguments) {
#ifndef __CUDACC__
    // What the host executor's `rewrite` would make of the launch below, if it read headers.
    const auto find = [=](auto pick) { return pick(kernel); };
    cuda_host::kernel("kernel", find, kernel)(grid, block, shared_bytes)(arguments...);
#elif CUDART_VERSION < 11080
    kernel<<<grid, block, shared_bytes> > >(arguments...);
#else
    // A new card can also run code that was built for an old one, and that does not wait.
    static const bool waits = [&] {
        cudaFuncAttributes built{};
        CUDA_CHECK(cudaFuncGetAttributes(&built, kernel));
        return built.ptxVersion >= 90;
    }();
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid, block, shared_bytes, nullptr, &early, waits ? 1u : 0u};
    CUDA_CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
#endif
}

}  // namespace lab
