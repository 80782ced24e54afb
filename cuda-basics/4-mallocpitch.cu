// Pitched memory: each row starts at an aligned address, `pitch` bytes after the row before.
#include <cuda_runtime.h>

#include <cstdio>
#include <stdexcept>
#include <string>

// A global variable on the GPU, which checkOnDevice counts up. The host reaches it by cudaMemcpyToSymbol.
__device__ unsigned wrong_cells;

template <typename T>
__device__ inline T* eltPtr(T* baseAddress, int col, int row, size_t pitch) {
    T* element = baseAddress;
    //@@ Find the element. The pitch is in bytes, and col in elements.
    element = reinterpret_cast<T*>(reinterpret_cast<char*>(element) + row * pitch) + col;
    //@@
    return element;
}

template <typename T>
__global__ void simpleInit2D(T* buffer, T value, int cols, int rows, size_t pitch) {
    //@@ Set each element, in a way that is right for a grid of any size.
    const long stride_x = long(gridDim.x) * blockDim.x, stride_y = long(gridDim.y) * blockDim.y;
    for (long row = long(blockIdx.y) * blockDim.y + threadIdx.y; row < rows; row += stride_y) {
        for (long col = long(blockIdx.x) * blockDim.x + threadIdx.x; col < cols; col += stride_x) {
            *eltPtr(buffer, int(col), int(row), pitch) = value;
        }
    }
    //@@
}

template <typename T>
__global__ void checkOnDevice(T* buffer, T expectedValue, int cols, int rows, size_t pitch) {
    //@@ Add 1 to wrong_cells for each element that differs. Use atomicAdd, since threads add at once.
    const long stride_x = long(gridDim.x) * blockDim.x, stride_y = long(gridDim.y) * blockDim.y;
    for (long row = long(blockIdx.y) * blockDim.y + threadIdx.y; row < rows; row += stride_y) {
        for (long col = long(blockIdx.x) * blockDim.x + threadIdx.x; col < cols; col += stride_x) {
            if (*eltPtr(buffer, int(col), int(row), pitch) != expectedValue) atomicAdd(&wrong_cells, 1u);
        }
    }
    //@@
}

static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

// Returns the pitch.
template <typename T>
static size_t test(T value, int cols, int rows, dim3 grid, dim3 block) {
    T* d_buffer = nullptr;
    size_t pitch = 0;
    check(cudaMallocPitch(&d_buffer, &pitch, cols * sizeof(T), rows));
    check(cudaMemset(d_buffer, 0, pitch * rows));

    const auto expect_wrong_cells = [&](unsigned expected) {
        unsigned count = 0;
        check(cudaMemcpyToSymbol(wrong_cells, &count, sizeof count));
        checkOnDevice<<<grid, block>>>(d_buffer, value, cols, rows, pitch);
        check(cudaPeekAtLastError());
        check(cudaMemcpyFromSymbol(&count, wrong_cells, sizeof count));
        if (count != expected) {
            throw std::runtime_error("the check finds " + std::to_string(count) + " wrong cells, and not " +
                                     std::to_string(expected));
        }
    };

    simpleInit2D<<<grid, block>>>(d_buffer, value, cols, rows, pitch);
    check(cudaPeekAtLastError());
    expect_wrong_cells(0);

    // A check proves nothing until it has been seen to fail. Spoil the last cell, without the help of eltPtr.
    char* last_row = reinterpret_cast<char*>(d_buffer) + (rows - 1) * pitch;
    check(cudaMemset(last_row + (cols - 1) * sizeof(T), 0, sizeof(T)));
    expect_wrong_cells(1);
    check(cudaMemset(d_buffer, 0, pitch * rows));  // now all threads count at once
    expect_wrong_cells(cols * rows);

    check(cudaFree(d_buffer));
    return pitch;
}

int main() try {
    const size_t pitch = test(5.0f, 2048, 2048, dim3(2048 / 32, 2048 / 8), dim3(32, 8));
    std::printf("Pitch d_buffer: %zu\n", pitch);
    test(5, 101, 37, dim3(3, 2), dim3(7, 5));  // padded rows, and fewer threads than elements
    std::puts("Test completed successfully.");
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "Test failed: %s\n", error.what());
    return 1;
}
