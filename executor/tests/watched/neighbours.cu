// Kernels on a grid of 5 rows and 7 columns, for test_trace.py. The argument's first letter picks one.
#include <cuda_runtime.h>

constexpr int rows = 5, columns = 7, pitch = columns + 2;

// One thread does all, and takes the left neighbour for the right one.
__global__ void left_twice(const int* padded, int* out) {
    for (int i = 0; i < rows * columns; ++i) {
        const int* cell = padded + (i / columns + 1) * pitch + i % columns + 1;
        out[i] = (cell[-pitch] + cell[-1] + cell[-1] + cell[pitch]) / int(blockDim.x);
    }
}

// It reads the cell below, and the one two to the left, around the edges.
__global__ void tiled(const int* in, int* out) {
    __shared__ int tile[rows][columns];
    const unsigned x = threadIdx.x, y = threadIdx.y;
    tile[y][x] = in[y * columns + x];
    __syncthreads();
    out[y * columns + x] = tile[(y + 1) % rows][x] + tile[y][(x + columns - 2) % columns];
}

// Each colour is made of the first colour of the pixel to the right.
__global__ void colours(const int* in, int* out) {
    const unsigned pixel = threadIdx.y * columns + threadIdx.x;
    if (threadIdx.x + 1 == columns) return;
    for (int colour = 0; colour < 3; ++colour) out[3 * pixel + colour] = in[3 * pixel + 3];
}

int main(int, char** words) {
    const char kernel = words[1][0];
    const size_t out_bytes = sizeof(int) * rows * columns * (kernel == 'c' ? 3 : 1);
    const size_t in_bytes = kernel == 'l' ? sizeof(int) * (rows + 2) * pitch : out_bytes;
    int *in = nullptr, *out = nullptr, *kept = nullptr, result[3 * rows * columns];
    cudaMalloc(&in, in_bytes);
    cudaMalloc(&out, out_bytes);
    cudaMalloc(&kept, 2 * out_bytes);
    cudaMemset(out, 0, out_bytes);
    for (int step = 0; step < 3; ++step) {
        cudaMemset(in, step + 1, in_bytes);
        if (kernel == 'l') left_twice<<<1, 1>>>(in, out);
        if (kernel == 't') tiled<<<1, dim3(columns, rows)>>>(in, out);
        if (kernel == 'c') colours<<<1, dim3(columns, rows)>>>(in, out);
        if (step != 1) continue;
        cudaMemcpy(kept + 3, out, out_bytes, cudaMemcpyDeviceToDevice);
        cudaMemcpy(result, kept + 3, out_bytes, cudaMemcpyDeviceToHost);
    }
}
