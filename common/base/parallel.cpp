#include "common/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace lab {

int usable_cores() {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
    return std::max(1, int(std::thread::hardware_concurrency()));
}

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
    std::atomic<size_t> next{0};
    std::mutex failure_lock;
    std::exception_ptr failure;
    size_t failed_index = count;

    const auto work = [&] {
        for (size_t index = next++; index < count; index = next++) {
            try {
                task(index);
            } catch (...) {
                next = count;
                const std::lock_guard<std::mutex> lock(failure_lock);
                if (index < failed_index) {
                    failed_index = index;
                    failure = std::current_exception();
                }
            }
        }
    };

    const size_t workers = std::min(count, size_t(usable_cores()));
    std::vector<std::thread> others;
    try {
        while (others.size() + 1 < workers) others.emplace_back(work);
    } catch (const std::system_error&) {
        // Login nodes cap a user's threads. Those that did start share the work.
    }
    work();
    for (std::thread& other : others) other.join();
    if (failure) std::rethrow_exception(failure);
}

}  // namespace lab
