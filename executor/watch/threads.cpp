#include "executor/watch/threads.h"

#include <algorithm>
#include <cstring>

#include "executor/mimic/patience.h"
#include "executor/runtime/ways.h"
#include "executor/watch/progress.h"

namespace cuda_host::watched {
namespace {

struct Block {
    bool is_wanted = true;
    unsigned threads_started = 0;
    uint64_t barriers_passed = 0;
    unsigned in_meeting[max_block_threads / warpSize] = {};
    uint64_t idle_looks = 0;
} block;

Waits waits;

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

// Gives other threads their turns while the running one waits for this place to change.
void count_look(const void* instruction, Access access, const Region& region, uintptr_t address, size_t bytes,
                bool is_swap) {
    const GiveWay to_whom = waits.after(running_thread(), {instruction, address, bytes}, is_swap);
    const bool gives_way = to_whom != GiveWay::to_nobody;
    if (waits.of_thread[running_thread()].repeats() == 0) block.idle_looks = 0;
    if (gives_way) ++block.idle_looks;
    if (block.idle_looks > 0) {
        tell_plugins<&Plugin::looked_in_vain>(IdleLook{site_at(instruction, access), region, address, bytes,
                                                       is_swap, gives_way, block.idle_looks});
    }
    if (gives_way) let_others_run([=] { give_way(to_whom); });
}

void start_block() {
    std::fill(std::begin(block.in_meeting), std::end(block.in_meeting), 0);
    note_progress();
    Depth depth = Depth::checked;
    for (Plugin** plugin = plugins; *plugin; ++plugin) depth = std::min(depth, (*plugin)->wants_block());
    block.is_wanted = depth != Depth::skipped;
    tell_plugins<&Plugin::block_starts>(depth);
}

}  // namespace

void count_plain_read(const void* instruction, uintptr_t address, size_t bytes) {
    for (Plugin** plugin = plugins; *plugin; ++plugin) {
        if ((*plugin)->needs_lanes_in_order()) return;
    }
    const GiveWay to_whom = waits.after(running_thread(), {instruction, address, bytes}, false);
    if (to_whom == GiveWay::to_nobody) return;
    block.idle_looks = 0;  // it may as well be at work
    let_others_run([=] { give_way(to_whom); });
}

void begin_threads() {
    static __thread Span own_thread_locals;
    if (own_thread_locals.bytes == 0) own_thread_locals = Image().thread_locals;
    thread_locals = own_thread_locals;
    block = {};
    wait_for_turn = meet_warp;
}

void run_threads(void (*thread)(const void*), const void* closure) {
    while (unstarted.next != unstarted.end) {
        threadIdx = *unstarted.next++;
        if (block.threads_started == 0) start_block();
        if (++block.threads_started == blockDim.x * blockDim.y * blockDim.z) block.threads_started = 0;
        if (!block.is_wanted) continue;
        thread_in_block = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
        stack_top = uintptr_t(__builtin_frame_address(0));
        tell_plugins<&Plugin::thread_starts>();
        thread(closure);
        tell_plugins<&Plugin::thread_pauses>();
        block.idle_looks = 0;
    }
}

void meet_block(bool vote) {
    if (!stack_top) return cuda_host::meet_block(vote);
    const Site& site = site_at(__builtin_return_address(0), Access::read);
    tell_plugins<&Plugin::at_barrier>(site);
    block.idle_looks = 0;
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

void note_continue() noexcept {
    if (stack_top) tell_plugins<&Plugin::continued>(site_at(__builtin_return_address(0), Access::read));
}

void fence(bool only_for_block) {
    if (!stack_top) return;
    tell_plugins<&Plugin::fenced>(site_at(__builtin_return_address(0), Access::read), only_for_block);
}

void signalling_access(const void* instruction, uintptr_t address, size_t bytes, Access access, Atomic how) {
    if (is_private(address)) return;
    const Region* region = live_region_at(reinterpret_cast<void*>(address));
    const bool is_readable =
        region && region->holds(address, bytes) && region->last_launch == moment.operation;
    if (is_readable && access != Access::write)
        count_look(instruction, access, *region, address, bytes, how != Atomic::update);
    if (access == Access::poll) take_turn(wish_at(Wish::read_volatile));
    if (access == Access::write) {
        take_turn(wish_at(Wish::write_volatile));
        waits.note_write(running_thread());
        block.idle_looks = 0;
    }
    kernel_access(instruction, address, bytes, access, how);
}

void announce_atomic(const volatile void* address, size_t bytes, Atomic how, bool only_for_block) {
    if (!stack_top) return;
    site_at(__builtin_return_address(0), Access::atomic).only_for_block = only_for_block;
    if (uintptr_t(address) % bytes != 0)
        tell_plugins<&Plugin::misaligned>(__builtin_return_address(0), uintptr_t(address), bytes);
    signalling_access(__builtin_return_address(0), uintptr_t(address), bytes, Access::atomic, how);
}

Declared::Declared(const volatile void* start, size_t bytes, const char* name, char qualifier,
                   Describe describe) {
    const Lock lock(watch_mutex);
    if (!region_at(uintptr_t(start)))
        add_region({uintptr_t(start), bytes}, space_of(qualifier), name).describe = describe;
}

}  // namespace cuda_host::watched
