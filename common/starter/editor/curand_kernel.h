// clangd finds this before NVIDIA's header, which it must read as nvcc-cpu does: from within curand.h.
#ifndef CUDA_LABS_IN_CURAND
#define CUDA_LABS_IN_CURAND
#include <cuda_host/curand.h>
#else
#include_next <curand_kernel.h>
#endif
