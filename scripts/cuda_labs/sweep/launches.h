// Stands at the top of a copy of a student's source, in which each launch has become
//     CudaLabsLaunch("kernel").start(grid, block), kernel<<<grid, block>>>(...);
// The object lives to the end of that statement, and then tells the sweep what ran and for how long.
#ifndef CUDA_LABS_LAUNCHES
#define CUDA_LABS_LAUNCHES
#include <cuda_runtime.h>

#include <cstdio>

class CudaLabsLaunch {
  public:
    explicit CudaLabsLaunch(const char* kernel) : kernel_(kernel) {}

    void start(dim3 grid, dim3 block, size_t /* shared bytes */ = 0, cudaStream_t stream = nullptr) {
        grid_ = grid, block_ = block, stream_ = stream;
        cudaEventCreate(&start_);
        cudaEventCreate(&stop_);
        cudaEventRecord(start_, stream_);
    }

    ~CudaLabsLaunch() {
        cudaError_t error = cudaPeekAtLastError();
        cudaEventRecord(stop_, stream_);
        if (error == cudaSuccess) error = cudaEventSynchronize(stop_);
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, start_, stop_);
        std::fprintf(stderr, "\ncuda-labs-launch %s %u %u %u %.9f %s\n", kernel_, grid_.x, grid_.y,
                     block_.x * block_.y * block_.z, milliseconds / 1000.0,
                     error == cudaSuccess ? "" : cudaGetErrorString(error));
        cudaEventDestroy(start_);
        cudaEventDestroy(stop_);
    }

  private:
    const char* kernel_;
    dim3 grid_, block_;
    cudaStream_t stream_ = nullptr;
    cudaEvent_t start_ = nullptr, stop_ = nullptr;
};
#endif
