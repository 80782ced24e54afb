// A block's shared memory belongs to its host thread. So each block of a cooperative launch has a host thread
// of its own, which sleeps while the block waits for the grid. The launch goes in rounds, from one
// grid.sync() to the next. In a watched run, the blocks of a round take turns in their order.
#include "executor/runtime/cooperative.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <system_error>
#include <utility>

#include "executor/runtime/errors.h"

namespace cuda_host {
namespace {

struct Seat {
    std::condition_variable called;
    bool is_called = false;
};

__thread Seat* own_seat;

class Team {
  public:
    void run(Grid& grid) {
        const std::lock_guard<std::mutex> one_launch(launch_mutex_);
        std::unique_lock<std::mutex> lock(mutex_);
        if (!make_seats(grid.blocks)) {
            grid.error = lack("it starts more blocks together than this machine allows threads");
            return;
        }
        grid.next_block = grid.blocks;  // each seat is handed its block
        grid_ = &grid;
        has_lost_block_ = false;
        for (uint64_t block = 0; block < grid.blocks; ++block) next_round_.push_back(&seats_[block]);
        begin_round();
        over_.wait(lock, [&] { return round_.empty(); });
    }

    bool wait() {
        std::unique_lock<std::mutex> lock(mutex_);
        next_round_.push_back(own_seat);
        leave_round();
        await_call(lock);
        return is_round_whole_;
    }

  private:
    // They are kept, with their threads' stacks, for the next launch.
    bool make_seats(uint64_t count) {
        try {
            for (uint64_t block = seats_.size(); block < count; ++block) {
                std::thread([this, block] { work(block); }).detach();
                seats_.emplace_back();
            }
        } catch (const std::system_error&) {
            return false;
        }
        return true;
    }

    [[noreturn]] void work(uint64_t block) {
        std::unique_lock<std::mutex> lock(mutex_);
        own_seat = &seats_[block];
        for (;;) {
            await_call(lock);
            lock.unlock();
            run_blocks(*grid_, {block, block + 1});
            lock.lock();
            has_lost_block_ = true;
            leave_round();
        }
    }

    void begin_round() {
        round_ = std::exchange(next_round_, {});
        left_ = 0;
        is_round_whole_ = !has_lost_block_;
        if (round_.empty()) return over_.notify_one();
        if (takes_turns()) return call(*round_[0]);
        for (Seat* seat : round_) call(*seat);
    }

    void leave_round() {
        if (++left_ == round_.size()) return begin_round();
        if (takes_turns()) call(*round_[left_]);
    }

    static bool takes_turns() { return !observers().empty(); }

    static void call(Seat& seat) {
        seat.is_called = true;
        seat.called.notify_one();
    }

    static void await_call(std::unique_lock<std::mutex>& lock) {
        own_seat->called.wait(lock, [] { return std::exchange(own_seat->is_called, false); });
    }

    std::mutex launch_mutex_, mutex_;
    std::condition_variable over_;
    std::deque<Seat> seats_;
    Grid* grid_ = nullptr;
    std::vector<Seat*> round_, next_round_;
    size_t left_ = 0;
    bool has_lost_block_ = false, is_round_whole_ = true;
};

// A forked process, as in a grader's trial, has none of its parent's threads.
Team& team() {
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    return immortal<std::map<pid_t, Team>>()[getpid()];
}

}  // namespace

void run_cooperatively(Grid& grid) { team().run(grid); }
bool wait_for_grid() { return team().wait(); }
bool is_launch_cooperative() { return own_seat != nullptr; }

void require_cooperative_launch() {
    if (!is_launch_cooperative())
        fail_launch(Stop::not_cooperative, "grid.sync() needs a launch by cudaLaunchCooperativeKernel");
}

void stop_for_absent_block() {
    fail_launch(Stop::blocks_apart, "deadlock: it waits in grid.sync() for a block that has ended");
}

// As on a GPU, thread 0 speaks for its block, so other threads may have returned.
void meet_grid() {
    require_cooperative_launch();
    meet_block(false);
    if (thread_number() == 0 && !wait_for_grid()) stop_for_absent_block();
    meet_block(false);
}

}  // namespace cuda_host
