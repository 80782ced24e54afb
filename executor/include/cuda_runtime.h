// The host executor's stand-in for CUDA's header of this name: see docs/host-executor.md.
#pragma once

// NVIDIA's helper_cuda.h looks for this guard, and for that of driver_types.h.
#define __CUDA_RUNTIME_H__  // NOLINT(bugprone-reserved-identifier)

// nvcc makes these visible in every .cu file, and programs rely on it.
#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <limits>
#include <new>
#include <utility>

// Host code in C++11 gets the runtime's API alone.
#if __cplusplus >= 201402L
#include "cuda_host/addresses.h"
#include "cuda_host/atomics.h"
#include "cuda_host/floats.h"
#include "cuda_host/integers.h"
#include "cuda_host/launch.h"
#include "cuda_host/threads.h"
#endif
#ifdef CUDA_HOST_MIMIC  // nvcc-cpu compiles CUDA source
#include "cuda_host/maths.h"
#include "cuda_host/packed.h"
#ifndef CUDA_HOST_WATCHED  // where watch/library.cpp sees to it
// In a kernel it counts cycles, and programs wait by it.
extern "C" clock_t clock() noexcept __asm__("cuda_host_clock");
#endif
#endif
#include "cuda_runtime_api.h"
