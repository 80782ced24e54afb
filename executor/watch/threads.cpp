#include "executor/watch/threads.h"

#include <algorithm>
#include <cstring>

#include "executor/runtime/limits.h"
#include "executor/runtime/scheduler.h"
#include "executor/watch/progress.h"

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
    unsigned in_meeting[max_block_threads / warpSize] = {};
    uint64_t idle_polls = 0;
} block;

// One of the addresses that a thread polls, picked anew after twice as many polls each time.
struct Polling {
    uintptr_t address;
    uint64_t value, polls, next_pick;
} polling[max_block_threads];

// Runs `wait`, in which other threads of the block take their turns.
template <class Wait>
void let_others_run(Wait wait) {
    tell_plugins<&Plugin::thread_pauses>();
    const unsigned thread = running_thread();
    const uintptr_t own_top = stack_top;
    wait();
    stack_top = own_top;
    thread_in_block = thread;
    tell_plugins<&Plugin::thread_resumes>();
}

Space space_of(char qualifier) {
    switch (qualifier) {
        case 's': return Space::shared;
        case 'c': return Space::constant;
        case 'm': return Space::managed;
        default: return Space::device;
    }
}

void start_block() {
    note_progress();
    Depth depth = Depth::checked;
    for (Plugin** plugin = plugins; *plugin; ++plugin) depth = std::min(depth, (*plugin)->wants_block());
    block.is_wanted = depth != Depth::skipped;
    tell_plugins<&Plugin::block_starts>(depth);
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

void begin_threads() {
    static __thread Span own_thread_locals;
    if (own_thread_locals.bytes == 0) own_thread_locals = Image().thread_locals;
    thread_locals = own_thread_locals;
    block = {};
}

void run_threads(void (*thread)(const void*), const void* closure) {
    while (unstarted.next != unstarted.end) {
        threadIdx = *unstarted.next++;
        if (block.threads_started == 0) start_block();
        if (++block.threads_started == blockDim.x * blockDim.y * blockDim.z) block.threads_started = 0;
        if (!block.is_wanted) continue;
        thread_in_block = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        polling[running_thread()] = {};
        stack_top = uintptr_t(__builtin_frame_address(0));
        tell_plugins<&Plugin::thread_starts>();
        thread(closure);
        tell_plugins<&Plugin::thread_pauses>();
        block.idle_polls = 0;
    }
}

void meet_block(bool vote) {
    if (!stack_top) return cuda_host::meet_block(vote);
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    tell_plugins<&Plugin::at_barrier>(site);
    block.idle_polls = 0;
    const uint64_t passed = block.barriers_passed;
    let_others_run([&] { cuda_host::meet_block(vote); });
    if (block.barriers_passed != passed) return;
    if (++block.barriers_passed % 256 == 0) note_progress();
    tell_plugins<&Plugin::barrier_passed>();
}

void meet_warp(unsigned mask, uint64_t value) {
    if (!stack_top) return cuda_host::meet_warp(mask, value);
    unsigned& in_meeting = block.in_meeting[running_thread() / warpSize];
    const unsigned own = 1u << running_thread() % warpSize;
    if (mask) in_meeting |= own;
    let_others_run([&] { cuda_host::meet_warp(mask, value); });
    if (!(in_meeting & own)) return;
    in_meeting &= ~(met.lanes & mask);
    tell_plugins<&Plugin::warp_met>(mask, met.lanes & mask);
}

uint64_t absent_lane_value(unsigned lane) {
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    tell_plugins<&Plugin::read_absent_lane>(site, lane);
    return 0;
}

void fence(bool only_for_block) {
    if (stack_top) tell_plugins<&Plugin::fenced>(only_for_block);
}

void signalling_access(const void* instruction, uintptr_t address, size_t bytes, Access access, Atomic how) {
    if (is_private(address)) return;
    const Region* region = live_region_at(reinterpret_cast<void*>(address));
    const bool is_readable =
        region && region->holds(address, bytes) && region->last_launch == moment.operation;
    if (is_readable && access != Access::write) count_poll(address, bytes);
    kernel_access(instruction, address, bytes, access, how);
}

void announce_atomic(const volatile void* address, size_t bytes, Atomic how, bool only_for_block) {
    if (!stack_top) return;
    site_at(__builtin_return_address(0), Access::atomic).only_for_block = only_for_block;
    if (uintptr_t(address) % bytes != 0)
        tell_plugins<&Plugin::misaligned>(__builtin_return_address(0), uintptr_t(address), bytes);
    signalling_access(__builtin_return_address(0), uintptr_t(address), bytes, Access::atomic, how);
}

Declared::Declared(const volatile void* start, size_t bytes, const char* name, char qualifier) {
    const Lock lock(watch_mutex);
    if (!region_at(uintptr_t(start))) add_region({uintptr_t(start), bytes}, space_of(qualifier), name);
}

}  // namespace cuda_host::watched
