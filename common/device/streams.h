// Streams, events and pinned memory that free themselves.
#pragma once

#include "common/device/cuda_helpers.h"

namespace lab {

// It does not wait for the default stream, nor that for it.
class Stream {
  public:
    Stream() { CUDA_CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
    ~Stream() {
        cudaStreamSynchronize(stream_);  // after an exception, copies may still be using the caller's memory
        cudaStreamDestroy(stream_);
    }
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;

    cudaStream_t get() const { return stream_; }
    void wait() const { CUDA_CHECK(cudaStreamSynchronize(stream_)); }

  private:
    cudaStream_t stream_ = nullptr;
};

// A point in a stream's work.
class Event {
  public:
    Event() { CUDA_CHECK(cudaEventCreate(&event_)); }
    ~Event() { cudaEventDestroy(event_); }
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;

    void record(cudaStream_t stream) { CUDA_CHECK(cudaEventRecord(event_, stream)); }

    // What is queued on `stream` from now on starts after this point. The host does not wait.
    void hold_back(cudaStream_t stream) const { CUDA_CHECK(cudaStreamWaitEvent(stream, event_, 0)); }

    // Waits for this point.
    double seconds_since(const Event& earlier) const {
        cuda_check(cudaEventSynchronize(event_), "a kernel or a copy");
        float milliseconds = 0;
        CUDA_CHECK(cudaEventElapsedTime(&milliseconds, earlier.event_, event_));
        return milliseconds / 1000.0;
    }

  private:
    cudaEvent_t event_ = nullptr;
};

// Host memory that the card reads and writes by itself. Pinning takes about 0.4 s a gigabyte.
template <class T>
class PinnedBuffer {
  public:
    explicit PinnedBuffer(size_t count) { CUDA_CHECK(cudaMallocHost(&data_, count * sizeof(T))); }
    ~PinnedBuffer() { cudaFreeHost(data_); }
    PinnedBuffer(const PinnedBuffer&) = delete;
    PinnedBuffer& operator=(const PinnedBuffer&) = delete;

    T* get() const { return data_; }

  private:
    T* data_ = nullptr;
};

}  // namespace lab
