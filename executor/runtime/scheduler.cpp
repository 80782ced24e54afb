// One host thread runs one block at a time, and in it one warp at a time, as far as the warp can go:
// until each of its threads has returned or waits at __syncthreads. Odd blocks take their warps backwards,
// so that a missing barrier is likely to give a wrong result, whichever warp was to go first.
//
// Threads are plain calls, one after another on one fiber. One that must wait keeps that fiber, and
// another fiber goes on with the rest. A kernel that never waits therefore never switches.
#include "executor/runtime/scheduler.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "executor/runtime/fiber.h"
#include "executor/runtime/limits.h"
#include "executor/runtime/memory.h"
#include "executor/runtime/ways.h"

__thread uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace cuda_host {

__thread Unstarted unstarted;
__thread int block_votes;
__thread Meeting met;
__thread bool runs_kernel;
__thread uint64_t block_serial;

namespace {

unsigned lowest(unsigned lanes) { return __builtin_ctz(lanes); }

// The lanes of a warp that are in meet_warp, and what they have brought.
struct Waiting {
    unsigned lanes = 0;
    unsigned masks[warpSize] = {};
    uint64_t values[warpSize] = {};
};

class Scheduler {
  public:
    std::optional<BlockRange> run(Grid& grid, BlockRange first);
    void meet_block(bool vote);
    void meet_warp(unsigned mask, uint64_t value);
    void give_way(GiveWay to_whom);
    void wait_for_other_blocks();
    [[noreturn]] void abandon(cudaError_t error, const char* reason, Stop stop = Stop::fault);
    [[noreturn]] void leave();
    [[noreturn]] void leave_block();
    void* shared_memory() { return shared_.bytes; }

  private:
    static void fiber_main();
    void forget_threads();
    unsigned park();
    void wait();
    Fiber* next_ready();
    void pass_turn(bool finished);
    void resume(Fiber* fiber);
    Fiber* idle_fiber();
    void hold_meetings();
    bool next_warp();
    bool next_block();

    Grid* grid_ = nullptr;
    uint64_t block_ = 0, batch_end_ = 0;
    BlockRange handed_over_;
    std::optional<BlockRange> rest_;
    bool waits_for_blocks_ = false;

    // The block
    unsigned threads_ = 0, warps_ = 0;
    unsigned warps_visited_ = 0;                              // since the last barrier
    bool starting_ = false;                                   // no barrier has been passed yet
    int arrivals_ = 0, votes_ = 0;                            // at the barrier
    unsigned at_barrier_[max_block_threads / warpSize] = {};  // a bit for each lane
    unsigned gave_way_[max_block_threads / warpSize] = {};
    unsigned keeping_step_[max_block_threads / warpSize] = {};  // those of them that their warp waits for
    Waiting set_aside_[max_block_threads / warpSize];           // until those that gave way are back
    bool stalled_ = false, retrying_ = false;  // a thread gave way in this round of the warps, or in the last
    ThreadInBlock index_[max_block_threads];
    Fiber* parked_[max_block_threads];

    // The current warp
    unsigned warp_ = 0;
    unsigned ready_ = 0;  // lanes that can go on
    Waiting waiting_;

    Fiber home_;
    Fiber* running_ = &home_;
    std::vector<std::unique_ptr<Fiber>> fibers_;
    std::vector<Fiber*> idle_;
    bool abandoned_ = false;

    // ASan is told that only the bytes which the launch asked for may be touched.
    struct alignas(1024) {
        char before[1024], bytes[max_shared_bytes], after[1024];
    } shared_;
};

// Not null while this host thread is inside a kernel.
__thread Scheduler* active;

thread_local std::unique_ptr<Scheduler> own_scheduler;

Scheduler& this_thread() {
    if (!own_scheduler) own_scheduler = std::make_unique<Scheduler>();
    return *own_scheduler;
}

Scheduler& in_kernel() {
    if (!active) {
        fputs("host executor: a device function was called outside a kernel\n", stderr);
        abort();
    }
    return *active;
}

// Returns the rest of the batch if a block has been ended early.
std::optional<BlockRange> Scheduler::run(Grid& grid, BlockRange first) {
    grid_ = &grid;
    handed_over_ = first;
    gridDim = grid.shape.grid;
    blockDim = grid.shape.block;
    threads_ = 0;
    for (unsigned z = 0; z < blockDim.z; ++z) {
        for (unsigned y = 0; y < blockDim.y; ++y) {
            for (unsigned x = 0; x < blockDim.x; ++x, ++threads_)
                index_[threads_] = {{x, y, z}, std::min(blockDim.x - x, warpSize - threads_ % warpSize)};
        }
    }
    warps_visited_ = warps_ = (threads_ + warpSize - 1) / warpSize;
    block_ = batch_end_ = 0;
    ASAN_POISON_MEMORY_REGION(&shared_, sizeof shared_);
    ASAN_UNPOISON_MEMORY_REGION(shared_.bytes, grid.shape.shared_bytes);

    idle_.reserve(max_block_threads);
    ++grid.not_waiting;
    if (next_warp()) {
        Fiber* fiber = idle_fiber();
        active = this;
        runs_kernel = true;
        resume(fiber);
        runs_kernel = false;
        active = nullptr;
    }
    if (!std::exchange(waits_for_blocks_, false)) --grid.not_waiting;
    ASAN_UNPOISON_MEMORY_REGION(&shared_, sizeof shared_);
    if (abandoned_) forget_threads();
    return std::exchange(rest_, std::nullopt);
}

void Scheduler::forget_threads() {
    idle_.clear();
    fibers_.clear();
    std::fill(std::begin(at_barrier_), std::end(at_barrier_), 0);
    std::fill(std::begin(gave_way_), std::end(gave_way_), 0);
    std::fill(std::begin(keeping_step_), std::end(keeping_step_), 0);
    std::fill(std::begin(set_aside_), std::end(set_aside_), Waiting());
    stalled_ = false;
    ready_ = waiting_.lanes = 0;
    arrivals_ = votes_ = 0;
    unstarted = {};
    abandoned_ = false;
}

void Scheduler::fiber_main() {
    Scheduler& self = *active;
    self.running_->arrive();
    try {
        for (;;) {
            self.grid_->start_threads(self.grid_->closure);
            self.pass_turn(true);
        }
    } catch (...) {  // reported below: a handler must end on the stack where it began
    }
    self.abandon(cudaErrorLaunchFailure, "an exception was thrown, or no memory is left for threads' stacks");
}

// Notes where the running thread can be resumed, and returns its lane.
unsigned Scheduler::park() {
    const unsigned thread = thread_number();
    parked_[thread] = running_;
    if (unstarted.next != unstarted.end) unstarted.next = index_ + thread + 1;
    return thread % warpSize;
}

void Scheduler::meet_block(bool vote) {
    at_barrier_[warp_] |= 1u << park();
    ++arrivals_;
    votes_ += vote;
    wait();
}

void Scheduler::meet_warp(unsigned mask, uint64_t value) {
    const unsigned lane = park();
    if (mask && !(mask >> lane & 1))
        abandon(cudaErrorIllegalInstruction, "its mask leaves out its own lane", Stop::lanes_apart);
    waiting_.lanes |= 1u << lane;
    waiting_.masks[lane] = mask;
    waiting_.values[lane] = value;
    wait();
}

void Scheduler::give_way(GiveWay to_whom) {
    const unsigned own = 1u << park();
    gave_way_[warp_] |= own;
    if (to_whom == GiveWay::to_other_warps) keeping_step_[warp_] |= own;
    stalled_ = true;
    wait();
}

void Scheduler::wait_for_other_blocks() {
    if (grid_->error != cudaSuccess) leave();
    if (!std::exchange(waits_for_blocks_, true)) --grid_->not_waiting;
    const BlockRange rest{block_ + 1, batch_end_};
    if (grid_->not_waiting == 0 && start_helper(*grid_, rest)) batch_end_ = rest.next;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
}

// The usual case, another lane that is ready, stays out of pass_turn and its set-up.
inline void Scheduler::wait() {
    if (ready_) {
        resume(next_ready());
    } else {
        pass_turn(false);
    }
}

inline Fiber* Scheduler::next_ready() {
    met.lane = lowest(ready_);
    ready_ &= ready_ - 1;
    const unsigned thread = warp_ * warpSize + met.lane;
    threadIdx = index_[thread].index;
    return parked_[thread];
}

// Finds what runs next. The running fiber has either `finished` its threads, or holds one that waits.
void Scheduler::pass_turn(bool finished) {
    Fiber* next = &home_;
    for (;;) {
        if (unstarted.next != unstarted.end) {
            if (finished) return;
            next = idle_fiber();
            break;
        }
        if (!ready_ && waiting_.lanes) hold_meetings();
        if (ready_) {
            next = next_ready();
            break;
        }
        if (!next_warp()) break;
    }
    if (finished) idle_.push_back(running_);
    resume(next);
}

inline void Scheduler::resume(Fiber* fiber) {
    Fiber* previous = running_;
    running_ = fiber;
    if (fiber != previous) previous->switch_to(*fiber);
}

Fiber* Scheduler::idle_fiber() {
    if (idle_.empty()) {
        fibers_.push_back(std::make_unique<Fiber>(fiber_main));
        return fibers_.back().get();
    }
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return fiber;
}

// No lane can go on. Releases each group with one mask whose lanes have all come or returned.
void Scheduler::hold_meetings() {
    unsigned votes = 0, unmasked = 0;
    for (unsigned rest = waiting_.lanes; rest;) {
        const unsigned mask = waiting_.masks[lowest(rest)];
        unsigned group = 0;
        for (unsigned lanes = rest; lanes; lanes &= lanes - 1) {
            const unsigned lane = lowest(lanes);
            group |= unsigned(waiting_.masks[lane] == mask) << lane;
            votes |= unsigned(waiting_.values[lane] != 0) << lane;
        }
        rest &= ~group;
        if (!mask) {
            unmasked = group;
        } else if (!(mask & ~group & (waiting_.lanes | at_barrier_[warp_] | gave_way_[warp_]))) {
            ready_ |= group;
        }
    }
    // A turn goes alone and last, so that other lanes can catch up.
    if (!ready_ && unmasked && !keeping_step_[warp_])
        ready_ = first_in_source(warp_, unmasked, waiting_.values);
    if (!ready_ && gave_way_[warp_]) {
        set_aside_[warp_] = std::exchange(waiting_, {});
        return;
    }
    if (!ready_) {
        threadIdx = index_[warp_ * warpSize + lowest(waiting_.lanes)].index;
        abandon(cudaErrorLaunchFailure,
                "deadlock: it waits in a shuffle, a vote or __syncwarp for lanes that wait elsewhere",
                Stop::lanes_apart);
    }
    waiting_.lanes &= ~ready_;
    met.lanes = ready_;
    met.votes = votes & ready_;
    memcpy(met.values, waiting_.values, sizeof met.values);
}

// After the last warp comes the first again if any thread waits, or else a new block.
bool Scheduler::next_warp() {
    if (warps_visited_ == warps_) {
        warps_visited_ = 0;
        retrying_ = std::exchange(stalled_, false);
        starting_ = arrivals_ == 0 && !retrying_;
        if (!retrying_) {
            block_votes = votes_;
            arrivals_ = votes_ = 0;
        }
        if (starting_ && !next_block()) return false;
    }
    warp_ = block_ % 2 ? warps_ - 1 - warps_visited_ : warps_visited_;
    ++warps_visited_;
    ready_ = std::exchange(retrying_ ? gave_way_[warp_] : at_barrier_[warp_], 0);
    if (retrying_ && ready_) {
        keeping_step_[warp_] = 0;
        if (set_aside_[warp_].lanes) waiting_ = std::exchange(set_aside_[warp_], {});
    }
    if (starting_)
        unstarted = {index_ + warp_ * warpSize, index_ + std::min((warp_ + 1) * warpSize, threads_)};
    return true;
}

bool Scheduler::next_block() {
    if (grid_->error.load(std::memory_order_relaxed) != cudaSuccess) return false;
    if (std::exchange(waits_for_blocks_, false)) ++grid_->not_waiting;
    ++block_serial;
    if (++block_ >= batch_end_) {
        BlockRange batch = std::exchange(handed_over_, {});
        if (batch.next == batch.end) {
            batch.next = grid_->next_block.fetch_add(grid_->batch, std::memory_order_relaxed);
            batch.end = std::min(batch.next + grid_->batch, grid_->blocks);
        }
        if (batch.next >= grid_->blocks) return false;
        block_ = batch.next;
        batch_end_ = batch.end;
        const uint64_t row = block_ / gridDim.x;
        blockIdx = {unsigned(block_ % gridDim.x), unsigned(row % gridDim.y), unsigned(row / gridDim.y)};
    } else if (++blockIdx.x == gridDim.x) {
        blockIdx.x = 0;
        if (++blockIdx.y == gridDim.y) blockIdx = {0, 0, blockIdx.z + 1};
    }
    if (grid_->shape.shared_bytes) memset(shared_.bytes, heap->fresh_byte, grid_->shape.shared_bytes);
    return true;
}

// Ends the launch. The threads that wait are never resumed.
void Scheduler::abandon(cudaError_t error, const char* reason, Stop stop) {
    cudaError_t none = cudaSuccess;
    if (grid_->error.compare_exchange_strong(none, error)) {
        tell(&Observer::stopping, stop, error, reason);
        fprintf(stderr, "host executor: block (%u, %u, %u), thread (%u, %u, %u): %s\n", blockIdx.x,
                blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z, reason);
    }
    leave();
}

void Scheduler::leave_block() {
    rest_ = {block_ + 1, batch_end_};
    leave();
}

void Scheduler::leave() {
    abandoned_ = true;
    resume(&home_);
    abort();
}

}  // namespace

void refuse_inside_kernel() {
    if (active) active->abandon(cudaErrorNotSupported, "a launch from inside a kernel needs a real GPU");
}

void run_blocks(Grid& grid, BlockRange first) {
    try {
        for (std::optional<BlockRange> rest = first; rest;) rest = this_thread().run(grid, *rest);
    } catch (const std::bad_alloc&) {
        grid.error = cudaErrorLaunchOutOfResources;
    }
}

void give_way(GiveWay to_whom) { in_kernel().give_way(to_whom); }
void wait_for_other_blocks() { in_kernel().wait_for_other_blocks(); }
void end_block() { in_kernel().leave_block(); }
void end_launch() { in_kernel().leave(); }
void fail_launch(Stop stop, const char* reason) { in_kernel().abandon(cudaErrorLaunchFailure, reason, stop); }
void meet_block(bool vote) { in_kernel().meet_block(vote); }
void meet_warp(unsigned mask, uint64_t value) { in_kernel().meet_warp(mask, value); }
uint64_t absent_lane_value(unsigned) { return heap->fresh_byte * 0x0101010101010101u; }
void* dynamic_shared_memory() { return this_thread().shared_memory(); }
void trap() { in_kernel().abandon(cudaErrorLaunchFailure, "__trap() was called"); }

}  // namespace cuda_host

#ifdef __GLIBC__
#undef __assert_fail
// NOLINTNEXTLINE(bugprone-reserved-identifier): <assert.h> hides it under NDEBUG
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept
    __attribute__((noreturn));

void cuda_host_assert_fail(const char* condition, const char* file, unsigned line,
                           const char* function) noexcept {
    if (!cuda_host::active) __assert_fail(condition, file, line, function);
    char reason[1024];
    snprintf(reason, sizeof reason, "%s:%u: Assertion `%s` failed.", file, line, condition);
    cuda_host::active->abandon(cudaErrorAssert, reason);
}
#endif
