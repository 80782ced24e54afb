// Times short kernels from a busy host. If the host's thread loses its core between an event and a launch,
// the GPU idles with the clock running. So here the GPU starts only once all of the work is queued.
#pragma once

#include <utility>
#include <vector>

#include "common/device/cuda_helpers.h"

#ifdef CUDA_LABS_HOST  // the host executor does a stream's work on the thread that would open the gate

struct StreamGate {
    void close(cudaStream_t) {}
    void open() {}
};

#else

#include <chrono>
#include <future>
#include <memory>

// What is queued on a stream after close() starts after open(), or when the gate goes away.
class StreamGate {
  public:
    void close(cudaStream_t stream) {
        CUDA_CHECK(cudaLaunchHostFunc(stream, wait, new std::future<void>(opened_.get_future())));
    }
    void open() { opened_.set_value(); }

  private:
    // With a limit, because under a debugger or CUDA_LAUNCH_BLOCKING a launch waits for its kernel.
    static void wait(void* future) {
        const std::unique_ptr<std::future<void> > opened(static_cast<std::future<void>*>(future));
        opened->wait_for(std::chrono::milliseconds(200));
    }

    std::promise<void> opened_;
};

#endif

// Like GpuTimer, for the work on several streams. Do not wait for any of them before seconds().
class StreamsTimer {
  public:
    explicit StreamsTimer(std::vector<cudaStream_t> streams = {nullptr}) : streams_(std::move(streams)) {
        CUDA_CHECK(cudaEventCreate(&start_));
        CUDA_CHECK(cudaEventCreate(&stop_));
        gate_.close(streams_[0]);
        CUDA_CHECK(cudaEventRecord(start_, streams_[0]));
        for (size_t i = 1; i < streams_.size(); i++) CUDA_CHECK(cudaStreamWaitEvent(streams_[i], start_, 0));
    }
    ~StreamsTimer() {
        cudaEventDestroy(start_);
        cudaEventDestroy(stop_);
    }
    StreamsTimer(const StreamsTimer&) = delete;
    StreamsTimer& operator=(const StreamsTimer&) = delete;

    // Starts the work, waits for it, and returns how long it took. Call it once.
    double seconds() {
        check_launches();
        for (size_t i = 1; i < streams_.size(); i++) {  // the first stream waits for the others
            CUDA_CHECK(cudaEventRecord(stop_, streams_[i]));
            CUDA_CHECK(cudaStreamWaitEvent(streams_[0], stop_, 0));
        }
        CUDA_CHECK(cudaEventRecord(stop_, streams_[0]));
        gate_.open();
        cuda_check(cudaEventSynchronize(stop_), "a kernel");
        float milliseconds = 0;
        CUDA_CHECK(cudaEventElapsedTime(&milliseconds, start_, stop_));
        return milliseconds / 1000.0;
    }

  private:
    std::vector<cudaStream_t> streams_;
    StreamGate gate_;
    cudaEvent_t start_ = nullptr, stop_ = nullptr;
};
