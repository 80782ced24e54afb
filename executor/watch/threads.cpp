#include "executor/watch/threads.h"

#include <algorithm>
#include <cstring>
#include <functional>

#include "executor/runtime/scheduler.h"

namespace cuda_host::watched {
namespace {

// After so many looks at a value that does not change, the block's other threads get a turn.
constexpr uint64_t polls_a_turn = 64;
// Blocks run one after another, so a wait for a later block has no end.
constexpr uint64_t most_polls = 1 << 24;

struct Block {
    bool is_wanted = true;
    unsigned threads_started = 0;
    uint64_t barriers_passed = 0;
    const Site* barrier = nullptr;  // where the first thread waits
    uint3 first_at_barrier{};
    unsigned in_meeting[max_block_threads / warpSize] = {};
    uint64_t idle_polls = 0;
} block;

// One of the addresses that a thread polls, picked anew after twice as many polls each time.
struct Polling {
    uintptr_t address;
    uint64_t value, polls, next_pick;
} polling[max_block_threads];

uintptr_t last_swapped[max_block_threads];  // which may be a lock that the thread holds

// Runs `wait`, in which other threads of the block take their turns.
template <class Wait>
void let_others_run(Wait wait) {
    settle_last_write();
    const unsigned thread = running_thread();
    const uintptr_t own_top = stack_top;
    wait();
    stack_top = own_top;
    switch_to_thread(thread);
}

void pause_thread() {
    block.idle_polls = 0;
    if (!has_watchers) return;
    for (Watcher* watcher : watchers()) watcher->thread_pauses();
}

}  // namespace

void count_poll(uintptr_t address, size_t bytes) {
    Polling& own = polling[running_thread()];
    uint64_t value = 0;
    memcpy(&value, reinterpret_cast<void*>(address), std::min(bytes, sizeof value));
    if (++own.polls >= own.next_pick || (address == own.address && value != own.value)) {
        if (address == own.address && value != own.value) block.idle_polls = 0;
        own = {address, value, own.polls, 2 * own.polls};
    } else if (address == own.address && ++block.idle_polls % polls_a_turn == 0) {
        if (block.idle_polls >= most_polls)
            needs_gpu(who() + " waits at " + at(here()) +
                      " for a change that never comes while blocks run one after another");
        let_others_run(give_way);
    }
}

void begin_threads() { block = {}; }

void run_threads(void (*thread)(const void*), const void* closure) {
    while (unstarted.next != unstarted.end) {
        threadIdx = *unstarted.next++;
        if (block.threads_started == 0) {
            begin_block();
            block.is_wanted =
                std::all_of(watchers().begin(), watchers().end(), std::mem_fn(&Watcher::wants_block));
        }
        if (++block.threads_started == blockDim.x * blockDim.y * blockDim.z) block.threads_started = 0;
        if (!block.is_wanted) continue;
        switch_to_thread(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
        polling[running_thread()] = {};
        last_swapped[running_thread()] = 0;
        stack_top = uintptr_t(__builtin_frame_address(0));
        if (has_watchers) {
            for (Watcher* watcher : watchers()) watcher->thread_starts();
        }
        thread(closure);
        settle_last_write();
        pause_thread();
    }
}

void meet_block(bool vote) {
    if (!stack_top) return cuda_host::meet_block(vote);
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    if (!block.barrier) {
        block.barrier = &site;
        block.first_at_barrier = threadIdx;
    } else if (block.barrier != &site && is_first("barrier", std::min(site.number, block.barrier->number),
                                                  std::max(site.number, block.barrier->number))) {
        report({"barrier",
                "threads of one block wait at different barriers",
                block.barrier->place,
                name_thread(block.first_at_barrier, blockIdx) + " waits here",
                {{site.place, who() + " waits here at the same time"}},
                "All threads of a block must come to the same __syncthreads(). Move it out of the `if`, or "
                "give all threads the same number of turns of the loop."});
    }
    pause_thread();
    const uint64_t passed = block.barriers_passed;
    let_others_run([&] { cuda_host::meet_block(vote); });
    if (block.barriers_passed != passed) return;
    ++block.barriers_passed;
    block.barrier = nullptr;
    pass_barrier();
}

void meet_warp(unsigned mask, uint64_t value) {
    if (!stack_top) return cuda_host::meet_warp(mask, value);
    unsigned& in_meeting = block.in_meeting[running_thread() / warpSize];
    const unsigned own = 1u << running_thread() % warpSize;
    if (mask) in_meeting |= own;
    let_others_run([&] { cuda_host::meet_warp(mask, value); });
    if (!(in_meeting & own)) return;
    in_meeting &= ~(met.lanes & mask);
    pass_meeting(mask, met.lanes & mask);
}

uint64_t absent_lane_value(unsigned lane) {
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    if (is_first("shuffle", site.number)) {
        report({"shuffle",
                "shuffle from a lane that takes no part",
                site.place,
                who() + text(", which is lane %u, reads from lane %u, and gets garbage",
                             running_thread() % warpSize, lane),
                {},
                "That lane has returned, is left out of the mask, or lies beyond the block. Keep all 32 "
                "lanes in the shuffle, and give the idle ones a neutral value such as 0."});
    }
    return 0;
}

void fence(bool only_for_block) {
    if (stack_top) pass_fence(only_for_block);
}

void signalling_access(const void* instruction, uintptr_t address, size_t bytes, Access access, Atomic how) {
    if (is_private(address)) return;
    const bool reads = access == Access::poll || (access == Access::atomic && how != Atomic::exchange);
    // What comes before the last change of this place comes before this access too.
    Region* known = region_at(address);
    if (known && known->holds(address, bytes) && known->last_launch == moment.operation && !known->freed) {
        if (access != Access::write) count_poll(address, bytes);
        if (how == Atomic::compare) excuse_guess(*known, address);
    }
    acquire(address);
    if (access == Access::atomic) times.last_atomic = times.now;
    if (how != Atomic::update) last_swapped[running_thread()] = address;
    if (kernel_access(instruction, address, bytes, access, reads) && access == Access::atomic)
        release(address);
}

bool is_unlocking(uintptr_t address) { return address == last_swapped[running_thread()] && has_fenced(); }

void announce_atomic(const volatile void* address, size_t bytes, Atomic how, bool only_for_block) {
    if (!stack_top) return;
    site_at(__builtin_return_address(0), Access::atomic).only_for_block = only_for_block;
    if (uintptr_t(address) % bytes != 0)
        report_misaligned(__builtin_return_address(0), uintptr_t(address), bytes);
    signalling_access(__builtin_return_address(0), uintptr_t(address), bytes, Access::atomic, how);
}

Declared::Declared(const volatile void* start, size_t bytes, const char* name, char qualifier) {
    const Lock lock(watch_mutex);
    const Space space = qualifier == 's'   ? Space::shared
                        : qualifier == 'c' ? Space::constant
                        : qualifier == 'm' ? Space::managed
                                           : Space::device;
    if (!region_at(uintptr_t(start))) add_region({uintptr_t(start), bytes}, space, name);
}

}  // namespace cuda_host::watched
