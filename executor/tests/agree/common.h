// What the programs of the differential suite share: see ../test_agree.py.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

template <class T = int>
T* on_device(const std::vector<T>& values) {
    T* device;
    cudaMalloc(&device, values.size() * sizeof(T));
    cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

template <class T = int>
T* zeros(size_t count) {
    return on_device(std::vector<T>(count));
}

// Small numbers in no order.
inline int* numbers(size_t count) {
    std::vector<int> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = int((i * i * 7 + i * 3) % 23) + 1;
    return on_device(values);
}

template <class T>
std::vector<T> on_host(const T* device, size_t count) {
    std::vector<T> values(count);
    if (const cudaError_t error =
            cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost)) {
        puts(cudaGetErrorName(error));
        exit(1);
    }
    return values;
}

template <class T>
void show(const char* name, const T* device, size_t count) {
    printf("%s:", name);
    for (const T value : on_host(device, count)) printf(" %lld", (long long)value);
    printf("\n");
}
