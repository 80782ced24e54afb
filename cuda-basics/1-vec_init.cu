// A first kernel: a[i] = i.
#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

__global__ void vecinit(int* a, int N) {
    //@@ Set each element to its index, in a way that is right for a grid of any size.
    // A thread starts at its place in the grid, and strides on by the number of threads in the grid.
    const long stride = long(gridDim.x) * blockDim.x;
    for (long i = long(blockIdx.x) * blockDim.x + threadIdx.x; i < N; i += stride) a[i] = int(i);
    //@@
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

static void test(int N, int blocks, int threads) {
    const size_t bytes = N * sizeof(int);
    int* d_a = nullptr;
    check(cudaMalloc(&d_a, bytes));
    check(cudaMemset(d_a, 0xff, bytes));  // so that an element that no thread writes is wrong

    vecinit<<<blocks, threads>>>(d_a, N);
    check(cudaPeekAtLastError());  // a launch returns nothing, so a refused one shows only here

    std::vector<int> a(N);
    check(cudaMemcpy(a.data(), d_a, bytes, cudaMemcpyDeviceToHost));  // waits for the kernel
    check(cudaFree(d_a));
    for (int i = 0; i < N; i++) {
        if (a[i] != i) throw std::runtime_error("a[" + std::to_string(i) + "] is " + std::to_string(a[i]));
    }
}

int main() try {
    const int N = 4097, threads = 64;
    test(N, (N + threads - 1) / threads, threads);  // rounded up: the last block has one element
    test(1001, 3, 37);                              // fewer threads than elements
    std::puts("Test completed successfully.");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "Test failed: %s\n", error.what());
    return 1;
}
