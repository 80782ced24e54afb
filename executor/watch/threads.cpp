#include "executor/watch/threads.h"

#include <algorithm>
#include <cstring>

#include "executor/mimic/patience.h"
#include "executor/runtime/cooperative.h"
#include "executor/runtime/ways.h"
#include "executor/watch/faults.h"
#include "executor/watch/paths.h"
#include "executor/watch/progress.h"

namespace cuda_host::watched {
namespace {

struct Block {
    Depth depth = Depth::checked;
    uint64_t barriers_passed = 0;
    unsigned in_meeting[max_block_threads / warpSize] = {};
    uint64_t idle_looks = 0;
} block;

__thread uint64_t started_block;  // by its serial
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

// Finds what belongs to the calling host thread: the executor's variables, and its buffer for `extern
// __shared__`.
void enter_host_thread() {
    static __thread Span own_thread_locals;
    static __thread Region* dynamic_shared;
    if (!dynamic_shared) {
        own_thread_locals = Image().thread_locals;
        dynamic_shared =
            &add_region({uintptr_t(dynamic_shared_memory()), max_shared_bytes}, Space::shared, nullptr);
        make_stack_for_signals();
    }
    thread_locals = own_thread_locals;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is called only within a launch
    dynamic_shared->bytes = running().call->shape.shared_bytes;
}

void start_block() {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is called only within a launch
    const Shape::Kind kind = running().call->shape.kind;
    if (kind == Shape::cooperative) enter_host_thread();
    std::fill(std::begin(block.in_meeting), std::end(block.in_meeting), 0);
    note_progress();
    Depth depth = Depth::checked;
    for (Plugin** plugin = plugins; *plugin; ++plugin) depth = std::min(depth, (*plugin)->wants_block());
    block.depth = kind == Shape::cooperative ? std::max(depth, Depth::run) : depth;  // the others wait for it
    tell_plugins<&Plugin::block_starts>(block.depth);
}

void meet_block_at(const void* instruction, bool vote) {
    const Site& site = site_at(instruction, Access::read);
    tell_plugins<&Plugin::at_barrier>(site);
    block.idle_looks = 0;
    const uint64_t passed = block.barriers_passed;
    let_others_run([&] { cuda_host::meet_block(vote); });
    if (block.barriers_passed != passed) return;
    if (++block.barriers_passed % 256 == 0) note_progress();
    tell_plugins<&Plugin::barrier_passed>();
}

// In a watched program, all blocks have the same addresses for their __shared__ variables.
void let_other_blocks_run() {
    std::vector<std::pair<void*, std::string>> own_shared;
    for (const Region* region : running().regions) {
        auto* start = reinterpret_cast<char*>(region->start);
        if (region->space == Space::shared && region->name)
            own_shared.push_back({start, {start, region->bytes}});
    }
    const Block own = block;
    tell_plugins<&Plugin::block_pauses>();
    const bool has_passed = wait_for_grid();

    enter_host_thread();
    block = own;
    thread_in_block = 0;
    if (!has_passed) running().is_cut_short ? end_launch() : stop_for_absent_block();
    for (const auto& [start, bytes] : own_shared) memcpy(start, bytes.data(), bytes.size());
    if (blockIdx.x + blockIdx.y + blockIdx.z == 0) tell_plugins<&Plugin::grid_passed>();
    note_progress();
    tell_plugins<&Plugin::block_starts>(block.depth);
    tell_plugins<&Plugin::block_resumes>();
}

}  // namespace

void count_plain_read(const void* instruction, uintptr_t address, size_t bytes) {
    // Paths are matched only if a warp's lanes run in their usual order, so it takes far more to part them.
    static unsigned calls;
    if (running_path && ++calls % 64 != 0) return;
    const GiveWay to_whom = waits.after(running_thread(), {instruction, address, bytes}, false);
    if (to_whom == GiveWay::to_nobody) return;
    block.idle_looks = 0;  // it may as well be at work
    let_others_run([=] { give_way(to_whom); });
}

void begin_threads() {
    enter_host_thread();
    block = {};
    wait_for_turn = meet_warp;
}

void run_threads(void (*thread)(const void*), const void* closure) {
    while (unstarted.next != unstarted.end) {
        threadIdx = unstarted.next++->index;
        if (std::exchange(started_block, block_serial) != block_serial) start_block();
        if (block.depth == Depth::skipped) continue;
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
    meet_block_at(__builtin_return_address(0), vote);
}

void meet_grid() {
    require_cooperative_launch();
    meet_block_at(__builtin_return_address(0), false);
    let_others_run([] {
        if (running_thread() == 0) let_other_blocks_run();
        cuda_host::meet_block(false);
    });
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

void announce_atomic(const volatile void* address, size_t bytes, Atomic how, Reach reach) {
    if (!stack_top) return;
    site_at(__builtin_return_address(0), Access::atomic).reach = reach;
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
