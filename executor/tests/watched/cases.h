// A file of cases is run as `PROGRAM CASE right` or `PROGRAM CASE wrong`. The wrong twin has one mistake.
// A line that ends in `// CASE: KIND` is where `check` must find it, and one with `// CASE` must be named
// too. A mark can also stand above its line, after `next line:`. A case with no mark is right either way.
#pragma once

#include <cstdio>
#include <cstring>
#include <initializer_list>

struct Case {
    const char* name;
    void (*run)(bool wrong);
};
#define CASE(name) \
    Case { #name, name }

inline int run_case(char** arguments, std::initializer_list<Case> cases) {
    for (const Case& one : cases) {
        if (strcmp(one.name, arguments[1]) != 0) continue;
        one.run(strcmp(arguments[2], "wrong") == 0);
        cudaDeviceSynchronize();
        return 0;
    }
    return 1;
}

template <class T = int>
T* zeros(size_t count) {
    T* device = nullptr;
    cudaMalloc(&device, count * sizeof(T));
    cudaMemset(device, 0, count * sizeof(T));
    return device;
}

__device__ inline int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
