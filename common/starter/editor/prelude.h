// What clangd reads before each source of a starter, in place of a CUDA Toolkit. No build uses it.
// clangd then parses the launches as CUDA, and all else as the host executor's plain C++.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's own names

// clang has CUDA versions of these headers, which need malloc and the real qualifiers.
#include <stdlib.h>
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#include <algorithm>
#include <cmath>
#include <new>
#undef __host__
#undef __device__
#undef __CUDA__

#define __shared__
#define __noinline__
#define CUDA_HOST_MIMIC
#include <cuda_runtime.h>

// For a source that includes Thrust.
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#define CCCL_DISABLE_FP16_SUPPORT
#define CCCL_DISABLE_BF16_SUPPORT

// <<< >>> calls one of these, by the release of clang.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t bytes = 0, cudaStream_t = nullptr);
extern "C" int __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t bytes = 0, cudaStream_t = nullptr);

// NOLINTEND(bugprone-reserved-identifier)
