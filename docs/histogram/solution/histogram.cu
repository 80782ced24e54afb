// Sorts numbers from 0 up to 1 into equal bins: histogram INPUT BINS OUTPUT
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "numbers.h"

__global__ void count(const float* numbers, int n, int* counts, int bins) {
    //@@ Add 1 to the bin of each number. The grid may have fewer threads than there are numbers.
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&counts[int(numbers[i] * bins)], 1);
    //@@
}

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    const std::vector<float> numbers = read_numbers(argv[1]);
    const int n = numbers.size(), bins = atoi(argv[2]);
    std::vector<int> counts(bins);

    float* d_numbers;
    int* d_counts;
    cudaMalloc(&d_numbers, n * sizeof(float));
    cudaMalloc(&d_counts, bins * sizeof(int));
    cudaMemcpy(d_numbers, numbers.data(), n * sizeof(float), cudaMemcpyHostToDevice);
    cudaMemset(d_counts, 0, bins * sizeof(int));
    count<<<2, 128>>>(d_numbers, n, d_counts, bins);
    cudaMemcpy(counts.data(), d_counts, bins * sizeof(int), cudaMemcpyDeviceToHost);

    FILE* shares = fopen(argv[3], "w");
    if (!shares) return 1;
    for (int bin = 0; bin < bins; bin++) {
        printf("bin %d: %d\n", bin, counts[bin]);
        fprintf(shares, "%.4f\n", double(counts[bin]) / n);
    }
    printf("Time: %g s\n", double(clock()) / CLOCKS_PER_SEC);
    return fclose(shares);
}
