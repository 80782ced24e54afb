// Right programs of the kinds that students write, for measure-cost. usage: workloads NAME
#include <string>

#include "cases.h"

__global__ void add(const float* a, const float* b, float* c) { c[thread()] = a[thread()] + b[thread()]; }

__global__ void life(const int* in, int* out, int n) {
    const int x = blockIdx.y * blockDim.y + threadIdx.y + 1, y = thread() + 1;
    int around = -in[x * n + y];
    for (int i = x - 1; i <= x + 1; i++) around += in[i * n + y - 1] + in[i * n + y] + in[i * n + y + 1];
    out[x * n + y] = around == 3 || (around == 2 && in[x * n + y]);
}

__global__ void matmul(const float* a, const float* b, float* c, int n) {
    const int row = blockIdx.y * blockDim.y + threadIdx.y, column = thread();
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void tiled(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = thread();
    float sum = 0;
    for (int base = 0; base < n; base += 16) {
        left[y][x] = a[row * n + base + x];
        right[y][x] = b[(base + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

__global__ void reduce(const float* in, float* total) {
    float sum = in[thread()];
    for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_down_sync(~0u, sum, gap);
    if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

__global__ void histogram(const unsigned char* in, int* bins) {
    atomicAdd(&bins[(in[thread()] + thread()) % 256], 1);
}

int main(int, char** arguments) {
    const std::string name = arguments[1];
    const int n = 1 << 22, side = 256;
    const dim3 grid(side / 16, side / 16), block(16, 16);
    if (name == "add") add<<<n / 256, 256>>>(zeros<float>(n), zeros<float>(n), zeros<float>(n));
    if (name == "reduce") reduce<<<n / 256, 256>>>(zeros<float>(n), zeros<float>(1));
    if (name == "histogram") histogram<<<n / 256, 256>>>(zeros<unsigned char>(n), zeros(256));
    float *a = zeros<float>(side * side), *c = zeros<float>(side * side);
    for (int i = 0; i < 2; i++) {
        if (name == "matmul") matmul<<<grid, block>>>(a, a, c, side);
        if (name == "tiled") tiled<<<grid, block>>>(a, a, c, side);
    }
    int* boards[] = {zeros((side + 2) * (side + 2)), zeros((side + 2) * (side + 2))};
    for (int i = 0; name == "life" && i < 100; i++)
        life<<<grid, block>>>(boards[i % 2], boards[1 - i % 2], side + 2);
    for (int i = 0; name == "launches" && i < 100000; i++) add<<<1, 64>>>(a, a, c);
    if (name == "reserved") {  // as the course's video driver does
        cudaMalloc(&c, 3ul << 30);
        add<<<side, side>>>(a, a, c);
    }
    return cudaDeviceSynchronize();
}
