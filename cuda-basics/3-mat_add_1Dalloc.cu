// A 2D grid over a flat buffer: c = a + b, for matrices of N rows and M columns.
#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

__global__ void add(int* a, int* b, int* c, int N, int M) {
    //@@ Add each pair of elements, in a way that is right for a grid of any size.
    // x goes along a row, so that the threads of a warp touch neighbouring addresses.
    const long stride_x = long(gridDim.x) * blockDim.x, stride_y = long(gridDim.y) * blockDim.y;
    for (long row = long(blockIdx.y) * blockDim.y + threadIdx.y; row < N; row += stride_y) {
        for (long column = long(blockIdx.x) * blockDim.x + threadIdx.x; column < M; column += stride_x) {
            const long i = row * M + column;
            c[i] = a[i] + b[i];
        }
    }
    //@@
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

static void test(int N, int M, dim3 grid, dim3 block) {
    const int count = N * M;
    std::vector<int> a(count), b(count), c(count);
    for (int i = 0; i < count; i++) {
        a[i] = i;
        b[i] = 2 * i + 1;
    }

    const size_t bytes = count * sizeof(int);
    int *d_a = nullptr, *d_b = nullptr, *d_c = nullptr;
    for (int** buffer : {&d_a, &d_b, &d_c}) check(cudaMalloc(buffer, bytes));
    check(cudaMemcpy(d_a, a.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(d_b, b.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemset(d_c, 0, bytes));

    add<<<grid, block>>>(d_a, d_b, d_c, N, M);
    check(cudaPeekAtLastError());

    check(cudaMemcpy(c.data(), d_c, bytes, cudaMemcpyDeviceToHost));
    for (int* buffer : {d_a, d_b, d_c}) check(cudaFree(buffer));
    for (int i = 0; i < count; i++) {
        if (c[i] != 3 * i + 1) {
            throw std::runtime_error("c is wrong in row " + std::to_string(i / M) + ", column " +
                                     std::to_string(i % M));
        }
    }
}

int main() try {
    test(2048, 2048, dim3(2048 / 32, 2048 / 8), dim3(32, 8));
    test(37, 101, dim3(3, 2), dim3(7, 5));  // not square, and fewer threads than elements
    std::puts("Test completed successfully.");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "Test failed: %s\n", error.what());
    return 1;
}
