// Under `nvcc-cpu --check`, a program's threads reach the runtime by way of watch/, which so learns of them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef CUDA_HOST_WATCHED
#include "locals.h"
#include "names.h"
#endif

namespace cuda_host {

enum class Atomic { update, exchange, compare };
enum class Reach : unsigned char { block, device, system };  // the threads for which an atomic is one

namespace watched {

void run_threads(void (*thread)(const void*), const void* closure);
void meet_block(bool vote);
void meet_grid();
void meet_warp(unsigned mask, uint64_t value);
uint64_t absent_lane_value(unsigned lane);
void note_continue() noexcept;  // compile/ways.awk puts it before a `continue` that may skip a barrier
void fence(bool only_for_block);
void announce_atomic(const volatile void* address, size_t bytes, Atomic how, Reach reach);
void check_launch_bounds(unsigned most_threads, unsigned least_blocks = 0, unsigned most_in_cluster = 0);

// compile/variables.awk puts one after each variable. `qualifier` is one of s, d, c and m.
struct TypeInfo;
struct Declared {
    Declared(const volatile void* start, size_t bytes, const char* name, char qualifier,
             void (*describe)(TypeInfo&));
};

}  // namespace watched

#ifdef CUDA_HOST_WATCHED
namespace via = watched;
#define CUDA_HOST_UNWATCHED __attribute__((no_sanitize("thread"), noinline))
#define CUDA_HOST_FIXED const  // which spares its reads a hook
#else
namespace via = ::cuda_host;
#define CUDA_HOST_UNWATCHED
#define CUDA_HOST_FIXED
#endif

}  // namespace cuda_host
