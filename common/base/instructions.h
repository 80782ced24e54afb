// Code for every x86-64 may use neither FMA nor AVX2: its vectors are narrow, and fmaf is a library call.
// ALSO_COMPILED_FOR("fma") gives a function a second copy, which is taken if the CPU can run it.
#pragma once

#include <cstdlib>  // defines __GLIBC__

// The copy is chosen while the program loads, which needs glibc, and is before ThreadSanitizer has started.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define ALSO_COMPILED_FOR(instructions) __attribute__((target_clones(instructions, "default")))
#else
#define ALSO_COMPILED_FOR(instructions)
#endif
