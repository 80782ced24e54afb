// For a plug-in that follows a kernel's threads, as traffic.cpp does. It learns of launches as an Observer.
#pragma once

#include "executor/watch/regions.h"

namespace cuda_host::watched {

class Watcher {
  public:
    virtual ~Watcher() = default;

    // False leaves block blockIdx out of the launch.
    virtual bool wants_block() { return true; }

    // These concern running_thread() of block blockIdx. Only accesses inside a region come here.
    virtual void thread_starts() {}
    virtual void accessed(const Site&, const Region&, uintptr_t /*address*/, size_t /*bytes*/) {}
    virtual void thread_pauses() {}  // it has returned, or has come to a barrier
};

// A plug-in adds itself before main starts.
inline std::vector<Watcher*>& watchers() { return immortal<std::vector<Watcher*>>(); }
inline bool has_watchers = false;
// A plug-in that only counts can turn off the search for races and unwritten reads, which is most of the
// cost.
inline bool checks_accesses = true;
inline void add_watcher(Watcher* watcher) {
    watchers().push_back(watcher);
    has_watchers = true;
}

}  // namespace cuda_host::watched
