// What every CUDA program needs: an error check, a buffer that frees itself, a timer and a sound launch.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <string>

struct CudaError : std::runtime_error {
    CudaError(cudaError_t error, const std::string& call)
        : std::runtime_error(call + " failed: " + cudaGetErrorString(error)), code(error) {}
    cudaError_t code;
};

inline void cuda_check(cudaError_t error, const char* call) {
    if (error != cudaSuccess) throw CudaError(error, call);
}

#define CUDA_CHECK(call) cuda_check((call), #call)

// A launch returns nothing, so a refused one shows only here.
inline void check_launches() { cuda_check(cudaGetLastError(), "a kernel launch"); }

template <class T>
class DeviceBuffer {
  public:
    explicit DeviceBuffer(size_t count) : bytes_(count * sizeof(T)) {
        CUDA_CHECK(cudaMalloc(&data_, bytes_));
    }
    ~DeviceBuffer() { cudaFree(data_); }
    DeviceBuffer(const DeviceBuffer&) = delete;
    DeviceBuffer& operator=(const DeviceBuffer&) = delete;

    T* get() const { return data_; }
    void clear() { CUDA_CHECK(cudaMemset(data_, 0, bytes_)); }
    void upload(const T* host) {
        CUDA_CHECK(cudaMemcpy(data_, host, bytes_, cudaMemcpyHostToDevice));
        CUDA_CHECK(cudaStreamSynchronize(nullptr));  // the copy may return before the data has arrived
    }
    void download(T* host) const { CUDA_CHECK(cudaMemcpy(host, data_, bytes_, cudaMemcpyDeviceToHost)); }

  private:
    T* data_ = nullptr;
    size_t bytes_;
};

// Launches return at once, so the GPU itself has to say when its work began and ended.
class GpuTimer {
  public:
    explicit GpuTimer(cudaStream_t stream = nullptr) : stream_(stream) {
        CUDA_CHECK(cudaEventCreate(&start_));
        CUDA_CHECK(cudaEventCreate(&stop_));
        CUDA_CHECK(cudaEventRecord(start_, stream_));
    }
    ~GpuTimer() {
        cudaEventDestroy(start_);
        cudaEventDestroy(stop_);
    }
    GpuTimer(const GpuTimer&) = delete;
    GpuTimer& operator=(const GpuTimer&) = delete;

    // Waits for the work queued since the timer was made, and returns how long it took.
    double seconds() {
        check_launches();
        CUDA_CHECK(cudaEventRecord(stop_, stream_));
        cuda_check(cudaEventSynchronize(stop_), "a kernel");
        float milliseconds = 0;
        CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start_, stop_));
        return milliseconds / 1000.0;
    }

  private:
    cudaStream_t stream_;
    cudaEvent_t start_ = nullptr, stop_ = nullptr;
};

// CUDA loads a kernel when it is first used. Asking about it does that now, so that no timer counts it.
template <class Kernel>
void load_kernel(Kernel* kernel) {
    cudaFuncAttributes attributes;
    CUDA_CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

// Drops the blocks that lie wholly outside `columns` by `rows` cells. What is left is a launch that CUDA
// takes, and in which a grid-stride loop can count in an int: its last step stays within INT_MAX.
inline void clamp_launch(dim3& grid, dim3& block, int columns, int rows) {
    const auto clamp = [](unsigned& blocks, unsigned& threads, unsigned cells) {
        const unsigned longest_stride = INT_MAX - cells + 1;
        threads = std::min(threads, longest_stride);
        blocks = std::min({blocks, (cells + threads - 1) / threads, longest_stride / threads});
    };
    clamp(grid.x, block.x, columns);
    clamp(grid.y, block.y, rows);
    grid.y = std::min(grid.y, 65535u);
}
