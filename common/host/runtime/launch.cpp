// Checking a launch, and sharing its blocks among host threads.
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "common/host/runtime/runtime.h"
#include "common/host/runtime/scheduler.h"

namespace cuda_host {
namespace {

// Enough to even out blocks of unequal cost.
constexpr uint64_t batches_per_thread = 8;

int host_thread_count() {
    const char* wanted = getenv("CUDA_LABS_HOST_THREADS");
    const long count = wanted ? strtol(wanted, nullptr, 10) : 0;
    if (count > 0) return int(std::min(count, 1024L));
#ifdef __linux__
    cpu_set_t allowed;  // under Slurm, far fewer than the machine has
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return std::max(1u, std::thread::hardware_concurrency());
}

// The launching thread starts on the blocks at once, and workers join as they wake. So a small launch
// never waits for a worker, and one that finds the workers taken runs alone.
class Workers {
  public:
    void run(Grid& grid) {
        grid.batch = std::max<uint64_t>(1, grid.blocks / (batches_per_thread * threads_));
        const bool shared = grid.blocks > 1 && offer(grid);
        run_blocks(grid);
        if (!shared) return;
        std::unique_lock<std::mutex> lock(mutex_);
        places_ = 0;
        left_.wait(lock, [&] { return busy_ == 0; });
        grid_ = nullptr;
    }

  private:
    bool offer(Grid& grid) {
        std::unique_lock<std::mutex> lock(mutex_);
        if (grid_) return false;
        const int wanted = int(std::min<uint64_t>(threads_, grid.blocks)) - 1;
        try {
            for (; started_ < wanted; ++started_) std::thread([this] { work(); }).detach();
        } catch (const std::system_error&) {  // a limit on processes: make do with fewer
        }
        grid_ = &grid;
        places_ = wanted;
        lock.unlock();
        for (int i = 0; i < wanted; ++i) offered_.notify_one();
        return true;
    }

    [[noreturn]] void work() {
        std::unique_lock<std::mutex> lock(mutex_);
        for (;;) {
            offered_.wait(lock, [&] { return places_ > 0; });
            --places_;
            ++busy_;
            Grid& grid = *grid_;
            lock.unlock();
            run_blocks(grid);
            lock.lock();
            places_ = 0;
            if (--busy_ == 0) left_.notify_one();
        }
    }

    const int threads_ = host_thread_count();
    std::mutex mutex_;
    std::condition_variable offered_, left_;
    Grid* grid_ = nullptr;
    int started_ = 0, places_ = 0, busy_ = 0;
};

uint64_t volume(dim3 size) { return uint64_t(size.x) * size.y * size.z; }

bool fits(dim3 size, dim3 limit) {
    return size.x <= limit.x && size.y <= limit.y && size.z <= limit.z && volume(size) > 0;
}

}  // namespace

void launch(const Shape& shape, const void* kernel, void (*start_threads)(const void*), const void* closure) {
    refuse_inside_kernel();
    if (check_stream(shape.stream) != cudaSuccess) return;
    if (!fits(shape.grid, max_grid) || !fits(shape.block, max_block) ||
        volume(shape.block) > max_block_threads) {
        fail(cudaErrorInvalidConfiguration);
    } else if (shape.shared_bytes > 0 && shape.shared_bytes > shared_limit(kernel)) {
        fail(cudaErrorInvalidValue);
    } else {
        Grid grid{shape, start_threads, closure, volume(shape.grid), 1};
        immortal<Workers>().run(grid);
        if (grid.error != cudaSuccess) set_fault(grid.error);
    }
}

}  // namespace cuda_host
