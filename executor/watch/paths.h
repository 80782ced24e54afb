// A thread's path: the basic blocks that it has entered and the accesses that it has made, in order. The
// hooks write it themselves, since an event for each step would take several times as long.
#pragma once

#include <cstdlib>

#include "executor/watch/regions.h"

namespace cuda_host::watched {

// A basic block, as the offset of its hook in the code, or an access, as  1 | site | space | bytes.
struct Step {
    uint32_t bits;

    static Step access(const Site& site, Space space, unsigned bytes) {
        return {1u << 31 | site.number << 8 | unsigned(space) << 5 | bytes};
    }
    bool is_access() const { return bits >> 31; }
    unsigned site() const { return bits << 1 >> 9; }
    Space space() const { return Space(bits >> 5 & 7); }
    unsigned bytes() const { return bits & 31; }
};

class Path {
  public:
    // Called when a path has `most_steps`, to empty it.
    static inline void (*when_full)();
    static constexpr size_t most_steps = 2'000'000;

    [[gnu::always_inline]] void add(Step step) {
        *next_step_++ = step;
        if (next_step_ == limit_) make_room();
    }
    [[gnu::always_inline]] void add(Step step, uintptr_t address) {
        *next_address_++ = address;
        add(step);
    }
    void clear() {
        next_step_ = steps_;
        next_address_ = addresses_;
    }

    const Step* begin() const { return steps_; }
    const Step* end() const { return next_step_; }
    size_t size() const { return next_step_ - steps_; }
    const uintptr_t* addresses() const { return addresses_; }  // one for each access

    Path() { make_room(); }
    Path(const Path&) = delete;

  private:
    [[gnu::noinline]] void make_room() {
        const size_t steps = size(), accesses = next_address_ - addresses_, room = 2 * steps + 64;
        if (steps >= most_steps) return when_full();
        steps_ = static_cast<Step*>(realloc(steps_, room * sizeof(Step)));
        addresses_ = static_cast<uintptr_t*>(realloc(addresses_, room * sizeof(uintptr_t)));
        if (!steps_ || !addresses_) needs_gpu("its threads run too long to be followed here");
        next_step_ = steps_ + steps;
        next_address_ = addresses_ + accesses;
        limit_ = steps_ + room;
    }

    Step *next_step_ = nullptr, *limit_ = nullptr, *steps_ = nullptr;
    uintptr_t *next_address_ = nullptr, *addresses_ = nullptr;
};

// Null unless a plug-in has set it. The plug-in adds those accesses that reach it as events.
inline __thread Path* running_path;

}  // namespace cuda_host::watched
