// How a fuzz target reports what it has found.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace lab {

inline void require(bool holds, const char* invariant) {
    if (holds) return;
    std::printf("broken: %s\n", invariant);  // on stdout, since `make fuzz` closes stderr
    std::fflush(stdout);
    std::abort();
}

}  // namespace lab
