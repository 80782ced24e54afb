// Which accesses of one launch CUDA orders: by barriers, by meetings of a warp, and by fences with atomics.
// The order in which the executor happens to run threads counts for nothing.
//
// Time moves on at each block, barrier, meeting, fence, swap and volatile store. A cell is
//     time | thread in its block | site.
#pragma once

#include <algorithm>

#include "executor/check/shadow.h"
#include "executor/runtime/limits.h"

namespace cuda_host::watched {

constexpr int time_shift = site_bits + 10;

inline unsigned site_number(Cell cell) { return cell & ((1 << site_bits) - 1); }
inline Site& site_of(Cell cell) { return *sites()[site_number(cell)]; }
[[gnu::always_inline]] inline unsigned thread_of(Cell cell) {
    return (cell >> site_bits) % max_block_threads;
}

// A time is kept as the first cell of that time, so that cells compare with it.
struct Times {
    Cell now = 0;  // with the running thread
    Cell block_start = 0, last_barrier = 0;
    uint64_t blocks = 0;
    Cell last_atomic = 0;                                  // by any thread; only to choose the advice
    Cell last_meeting[max_block_threads / warpSize] = {};  // of all lanes of the warp
};
inline Times times;

inline void switch_to_running_thread() {
    times.now = times.now >> time_shift << time_shift | Cell(running_thread()) << site_bits;
}

// The usual ways in which an earlier access comes before the running thread's next.
[[gnu::always_inline]] inline bool is_plainly_before(Cell cell) {
    if (cell < times.last_barrier) return cell >= times.block_start;
    const unsigned other = thread_of(cell), own = running_thread();
    return other == own || (other / warpSize == own / warpSize && cell < times.last_meeting[own / warpSize]);
}

bool is_before_meeting(Cell cell);  // of only some lanes
// Through such a meeting, or through a fence and an atomic.
bool is_otherwise_before(Cell cell);

void begin_order();
void begin_block();
void pass_barrier();
void pass_meeting(unsigned mask, unsigned lanes);

inline Cell next_time() { return ((times.now >> time_shift) + 1) << time_shift; }
// Returns the new time.
inline Cell move_time_on() {
    const Cell time = next_time();
    times.now += Cell(1) << time_shift;
    return time;
}

Cell start_of_block(Cell cell);
Cell last_met_lanes();  // when the running thread last met any of its warp

template <class Visit>
void each_lane(unsigned lanes, Visit visit) {
    for (; lanes; lanes &= lanes - 1) visit(running_thread() / warpSize * warpSize + __builtin_ctz(lanes));
}

// "thread (15,0) of block (0,0)".
std::string maker_of(Cell cell);

}  // namespace cuda_host::watched
