// Copies in both directions: y += x.
#include <cuda_runtime.h>

#include <cmath>
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

__global__ void add(float* x, float* y, int N) {
    //@@ Add each element of x to that of y, in a way that is right for a grid of any size.
    const long stride = long(gridDim.x) * blockDim.x;
    for (long i = long(blockIdx.x) * blockDim.x + threadIdx.x; i < N; i += stride) y[i] += x[i];
    //@@
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

static float largest_error(const std::vector<float>& x, const std::vector<float>& y, int blocks,
                           int threads) {
    const int N = int(x.size());
    const size_t bytes = N * sizeof(float);
    float *d_x = nullptr, *d_y = nullptr;
    check(cudaMalloc(&d_x, bytes));
    check(cudaMalloc(&d_y, bytes));
    check(cudaMemcpy(d_x, x.data(), bytes, cudaMemcpyHostToDevice));
    check(cudaMemcpy(d_y, y.data(), bytes, cudaMemcpyHostToDevice));

    add<<<blocks, threads>>>(d_x, d_y, N);
    check(cudaPeekAtLastError());

    std::vector<float> sum(N);
    check(cudaMemcpy(sum.data(), d_y, bytes, cudaMemcpyDeviceToHost));
    check(cudaFree(d_x));
    check(cudaFree(d_y));
    float largest = 0;
    for (int i = 0; i < N; i++) {
        const float error = std::fabs(sum[i] - (x[i] + y[i]));
        if (error > largest || std::isnan(error)) largest = error;
    }
    return largest;
}

int main() try {
    const int N = 1 << 20, threads = 256;
    const float error =
        largest_error(std::vector<float>(N, 1), std::vector<float>(N, 2), N / threads, threads);
    std::printf("Max error: %g\n", error);
    if (error != 0) throw std::runtime_error("some sums are not 3");

    // Constants would hide a wrong index, and a large grid a missing stride.
    std::vector<float> x(1001), y(1001);
    std::iota(x.begin(), x.end(), 0.5f);
    std::iota(y.rbegin(), y.rend(), 7.0f);
    if (largest_error(x, y, 3, 37) != 0) throw std::runtime_error("some sums are wrong with a small grid");
    std::puts("Test completed successfully.");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "Test failed: %s\n", error.what());
    return 1;
}
