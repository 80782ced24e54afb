// cudaDeviceReset() gives the device's variables their first values again.
#include <cstdio>

__device__ int count = 5, table[4] = {1, 0, 3}, cleared[1000];
__constant__ float scale = 2;
__device__ const int steps[2] = {10, 20};

__global__ void advance(int step) {
    static int launches = 100;
    count += steps[step];
    table[3] += table[2]++;
    printf("%d %d %d %d %g\n", ++launches, count, table[3], ++cleared[999], scale);
}

int main() {
    advance<<<1, 1>>>(0);
    const float larger = 7;
    cudaMemcpyToSymbol(scale, &larger, sizeof larger);
    advance<<<1, 1>>>(1);
    cudaDeviceSynchronize();
    cudaDeviceReset();
    advance<<<1, 1>>>(0);
    cudaDeviceSynchronize();
}
