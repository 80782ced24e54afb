// The instructions of a watched program that touch memory, and the thread that is running one.
#pragma once

#include <mutex>

#include "executor/runtime/scheduler.h"
#include "executor/watch/image.h"
#include "executor/watch/log.h"

namespace cuda_host::watched {

// A poll is an atomic or volatile read. `atomic` changes memory.
enum class Access : unsigned char { read, poll, write, atomic };

inline bool changes(Access access) { return access >= Access::write; }
inline bool conflict(Access one, Access other) {
    if (one > other) std::swap(one, other);
    return one == Access::write || other == Access::write || (one == Access::read && other == Access::atomic);
}
inline const char* verb(Access access) {
    return access == Access::atomic ? "atomically changes" : changes(access) ? "writes" : "reads";
}

struct Region;

struct Site {
    const void* instruction;
    unsigned number;
    Access access;
    Place place;
    // What it touched last in this launch. No region means memory that needs no watching.
    Span span = {};
    Region* region = nullptr;
    Site* next_in_bucket = nullptr;
    bool is_struct = false;       // what it moves is not aligned to its size
    Reach reach = Reach::system;  // less for atomicAdd and atomicAdd_block
    bool is_volatile_store = false;
};

constexpr int site_bits = 18;
inline Site* site_buckets[1 << 16];
inline std::vector<Site*>& sites() { return immortal<std::vector<Site*>>(); }

[[gnu::noinline]] inline Site& add_site(Site*& bucket, const void* instruction, Access access) {
    if (sites().size() >> site_bits) needs_gpu("its kernels have more instructions than can be watched");
    bucket = sites().emplace_back(
        new Site{instruction, unsigned(sites().size()), access, here(), {}, nullptr, bucket});
    return *bucket;
}

// One call of memcpy both reads and writes, so the access is part of a site's name.
inline Site& site_at(const void* instruction, Access access) {
    Site*& bucket = site_buckets[uint16_t(uintptr_t(instruction))];
    for (Site* site = bucket; site; site = site->next_in_bucket) {
        if (site->instruction == instruction && site->access == access) return *site;
    }
    return add_site(bucket, instruction, access);
}

// One launch runs at a time, and in it one block. The host thread that made the launch holds this lock for
// its blocks, as does all else that looks at the state of watch/.
inline std::recursive_mutex watch_mutex;
class Lock {
  public:
    explicit Lock(std::recursive_mutex& mutex) : lock_(mutex, std::defer_lock) {
        if (!runs_kernel) lock_.lock();
    }

  private:
    std::unique_lock<std::recursive_mutex> lock_;
};

inline unsigned thread_in_block;  // threadIdx as one number
[[gnu::always_inline]] inline unsigned running_thread() { return thread_in_block; }
inline __thread uintptr_t stack_top;  // of the kernel's thread; 0 while this host thread runs host code

inline std::string spell(uint3 index, dim3 size) {
    if (size.z > 1) return text("(%u,%u,%u)", index.x, index.y, index.z);
    return size.y > 1 ? text("(%u,%u)", index.x, index.y) : std::to_string(index.x);
}

inline std::string name_thread(uint3 thread, uint3 block) {
    return "thread " + spell(thread, blockDim) + " of block " + spell(block, gridDim);
}

// While one of Thrust's algorithms runs, where it was called. Its one thread stands for many.
inline Place algorithm_call = 0;

inline std::string who() {
    if (!stack_top) return "the host";
    return algorithm_call ? "the algorithm" : name_thread(threadIdx, blockIdx);
}

}  // namespace cuda_host::watched
