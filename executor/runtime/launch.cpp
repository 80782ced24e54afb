// Checking a launch, and sharing its blocks among host threads.
#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

#include "executor/runtime/algorithms.h"
#include "executor/runtime/cooperative.h"
#include "executor/runtime/errors.h"
#include "executor/runtime/limits.h"
#include "executor/runtime/memory.h"
#include "executor/runtime/scheduler.h"
#include "executor/runtime/streams.h"

namespace cuda_host {
namespace {

// Enough to even out blocks of unequal cost.
constexpr uint64_t batches_per_thread = 8;
// About as many blocks as a large GPU runs at once.
constexpr size_t most_helpers = 512;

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

// A helper may start another before it ends.
void join_helpers(Grid& grid) {
    std::unique_lock<std::mutex> lock(grid.helpers_mutex);
    for (size_t i = 0; i < grid.helpers.size(); ++i) {
        std::thread helper = std::move(grid.helpers[i]);
        lock.unlock();
        helper.join();
        lock.lock();
    }
}

uint64_t volume(dim3 size) { return uint64_t(size.x) * size.y * size.z; }

// Which limit a grid or a block breaks, or nothing.
std::string misfit(const char* what, const char* parts, dim3 size, dim3 limit) {
    const auto shape = [&] {
        return text("its %s has %u x %u x %u %s", what, size.x, size.y, size.z, parts);
    };
    if (size.x == 0 || size.y == 0 || size.z == 0) return shape() + ", and each size must be at least 1";
    if (size.x <= limit.x && size.y <= limit.y && size.z <= limit.z) return "";
    return shape() + text(", and the limits are %u, %u and %u", limit.x, limit.y, limit.z);
}

size_t resident_blocks(const KernelCall& call) {
    int each = 0;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, call.kernel, int(volume(call.shape.block)),
                                                  call.shape.shared_bytes);
    return size_t(each) * real_multiprocessors;
}

bool is_allowed(const KernelCall& call) {
    const Shape& shape = call.shape;
    const auto refused = [&](cudaError_t error, const std::string& why, const char* advice) {
        refuse(error, {"launch", why, advice, &call});
        return false;
    };
    if (const std::string why = misfit("grid", "blocks", shape.grid, max_grid); !why.empty()) {
        return refused(
            cudaErrorInvalidConfiguration, why,
            volume(shape.grid) == 0
                ? "Division rounds down. To cover n elements, use (n + block - 1) / block blocks."
                : "Put the long side of the grid along x, or let each thread take several elements.");
    }
    const char* smaller_blocks =
        "Use a block such as 256 or 16 x 16 threads, and as many blocks as the data needs. The grid comes "
        "first: <<<blocks, threads>>>.";
    if (volume(shape.block) > max_block_threads) {
        return refused(cudaErrorInvalidConfiguration,
                       text("its block has %u x %u x %u = %zu threads, and the limit is %d", shape.block.x,
                            shape.block.y, shape.block.z, size_t(volume(shape.block)), max_block_threads),
                       smaller_blocks);
    }
    if (const std::string why = misfit("block", "threads", shape.block, max_block); !why.empty())
        return refused(cudaErrorInvalidConfiguration, why, smaller_blocks);
    if (shape.shared_bytes > 0 && shape.shared_bytes > shared_limit(call.kernel)) {
        return refused(cudaErrorInvalidValue,
                       text("it asks for %zu bytes of shared memory, and the limit is %zu",
                            shape.shared_bytes, shared_limit(call.kernel)),
                       "Use smaller tiles, or raise the limit with cudaFuncSetAttribute.");
    }
    if (shape.kind == Shape::cooperative && volume(shape.grid) > resident_blocks(call)) {
        return refused(
            cudaErrorCooperativeLaunchTooLarge,
            text("it has %zu blocks, and an A100 holds at most %zu of this size at once",
                 size_t(volume(shape.grid)), resident_blocks(call)),
            "Take the count from cudaOccupancyMaxActiveBlocksPerMultiprocessor, times the device's "
            "multiProcessorCount, and let each thread loop over the data.");
    }
    return true;
}

// Host memory is within a kernel's reach here, so a forgiving run points out where a GPU would fail.
void warn_of_host_memory(const KernelCall& call) {
    static std::atomic<bool> warned{false};
    for (const Argument& argument : call.arguments) {
        if (argument.type != Argument::pointer) continue;
        const char* address = *static_cast<const char* const*>(argument.address);
        if (!address || allocation_from(address) || allocation_from(address - 1) || warned.exchange(true))
            continue;
        fputs(
            "host executor: warning: a kernel was given a pointer that is not from cudaMalloc or its kin; "
            "a GPU stops at the first access through it\n",
            stderr);
    }
}

void run_grid(Grid& grid) {
    switch (grid.shape.kind) {
        case Shape::plain: return immortal<Workers>().run(grid);
        case Shape::cooperative: return run_cooperatively(grid);
        case Shape::algorithm: return run_algorithm(grid);
    }
}

}  // namespace

bool start_helper(Grid& grid, BlockRange first) {
    const std::lock_guard<std::mutex> lock(grid.helpers_mutex);
    const bool has_work = first.next < first.end || grid.next_block < grid.blocks;
    if (!has_work || grid.helpers.size() >= most_helpers) return false;
    try {
        grid.helpers.emplace_back([&grid, first] { run_blocks(grid, first); });
    } catch (const std::system_error&) {
        return false;
    }
    return true;
}

void launch(KernelCall call) {
    refuse_inside_kernel();
    if (check_stream(call.shape.stream) != cudaSuccess || !is_allowed(call)) return;
    if (heap == &forgiving_heap) warn_of_host_memory(call);
    bool wanted = true;
    for (Observer* observer : observers()) wanted = observer->preparing(call) && wanted;
    tell(&Observer::launching, call);
    Grid grid{call.shape, call.start_threads, call.closure, volume(call.shape.grid), 1};
    if (wanted) run_grid(grid);
    join_helpers(grid);
    if (grid.error != cudaSuccess) set_fault(grid.error);
    tell_end(&Observer::launched, call);
}

}  // namespace cuda_host
