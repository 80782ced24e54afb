#include "executor/check/order.h"

#include "executor/check/locks.h"

namespace cuda_host::watched {
namespace {

Cell lane_met[max_block_threads][warpSize];  // when each thread last heard from each lane of its warp

struct Blocks {
    std::vector<Cell> starts;
};

std::vector<Cell>& block_starts() { return immortal<Blocks>().starts; }

size_t block_of(Cell cell) {
    return std::upper_bound(block_starts().begin(), block_starts().end(), cell) - block_starts().begin() - 1;
}

uint3 index_in(size_t number, dim3 size) {
    return {unsigned(number % size.x), unsigned(number / size.x % size.y),
            unsigned(number / size.x / size.y)};
}

}  // namespace

bool is_before_meeting(Cell cell) {
    const unsigned other = thread_of(cell), own = running_thread();
    return cell >= times.block_start && other / warpSize == own / warpSize &&
           cell < lane_met[own][other % warpSize];
}

bool is_otherwise_before(Cell cell) {
    return is_before_meeting(cell) || find_heard(cell, Certainty::possible, [&](const Release& release) {
               return orders(release, cell) || is_made_by(release, cell);
           });
}

void begin_order() {
    block_starts().clear();
    forget_releases();
    forget_locks();
}

void begin_block() {
    times.block_start = times.last_barrier = block_starts().emplace_back(move_time_on());
    ++times.blocks;
    forget_heard();
    forget_held_locks();
}

void pass_barrier() {
    share_fences_in_block(std::exchange(times.last_barrier, move_time_on()));
    share_heard_in_block();
    share_locks_in_block();
}

void pass_meeting(unsigned mask, unsigned lanes) {
    const unsigned warp = running_thread() / warpSize;
    const Cell time = move_time_on();
    if (mask == ~0u) {
        times.last_meeting[warp] = time;
    } else {
        Cell together[warpSize] = {};
        each_lane(lanes, [&](unsigned thread) {
            for (int lane = 0; lane < warpSize; ++lane)
                together[lane] = lanes >> lane & 1 ? time : std::max(together[lane], lane_met[thread][lane]);
        });
        each_lane(lanes, [&](unsigned thread) { std::copy_n(together, warpSize, lane_met[thread]); });
    }
    share_fences_in_warp(warp, time);
    share_heard_in_warp(lanes);
    share_locks_in_warp(lanes, time);
}

Cell start_of_block(Cell cell) { return block_starts()[block_of(cell)]; }

Cell last_met_lanes() {
    const unsigned thread = running_thread();
    return std::max(times.last_meeting[thread / warpSize], lane_met[thread][thread % warpSize]);
}

std::string maker_of(Cell cell) {
    return name_thread(index_in(thread_of(cell), blockDim), index_in(block_of(cell), gridDim));
}

}  // namespace cuda_host::watched
