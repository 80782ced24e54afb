// Prints how many blocks of each launch a multiprocessor holds. occupancy.csv is its output on an H100:
//   nvcc -arch=sm_90 occupancy.cu -o occupancy && ./occupancy > occupancy.csv
#include <cstdio>

// Each launch is of another kernel, since the profile has one entry for each.
template <int Values, int Fixed, int Threads, int Sized>
__global__ void hold(float* data) {
    __shared__ float tile[Fixed];
    float values[Values];
#pragma unroll
    for (int i = 0; i < Values; i++) values[i] = data[i * Threads + threadIdx.x];
    if (threadIdx.x == 0) tile[blockIdx.x % Fixed] = values[0];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < Values; i++) data[i * Threads + threadIdx.x] = values[Values - 1 - i] * tile[0];
}

template <int Values, int Fixed, int Threads, int Sized>
void run(float* data) {
    const auto kernel = hold<Values, Fixed, Threads, Sized>;
    if (Sized > 40000) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, Sized);
    cudaFuncAttributes needs;
    cudaFuncGetAttributes(&needs, kernel);
    int blocks = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, Threads, Sized);
    printf("%d,%d,%zu,%d\n", Threads, needs.numRegs, needs.sharedSizeBytes + Sized, blocks);
    kernel<<<1, Threads, Sized>>>(data);
}

int main() {
    float* data;
    cudaMalloc(&data, 1 << 20);
    cudaMemset(data, 0, 1 << 20);
    puts("threads,registers,shared_bytes,blocks_per_multiprocessor");
    run<1, 4, 16, 0>(data);
    run<1, 4, 100, 0>(data);
    run<1, 4, 768, 0>(data);
    run<1, 4, 1024, 0>(data);
    run<1, 12288, 64, 0>(data);
    run<1, 2048, 32, 0>(data);
    run<1, 1568, 32, 0>(data);
    run<1, 1569, 32, 0>(data);
    run<1, 1000, 128, 20000>(data);
    run<1, 4, 256, 100000>(data);
    run<1, 4, 256, 120000>(data);
    run<30, 4, 96, 0>(data);
    run<30, 4, 1024, 0>(data);
    run<60, 4, 32, 0>(data);
    run<60, 4, 160, 0>(data);
    run<100, 8192, 224, 0>(data);
    return cudaDeviceSynchronize();
}
