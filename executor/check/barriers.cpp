#include "executor/check/barriers.h"

#include <algorithm>

#include "executor/runtime/limits.h"
#include "executor/runtime/ways.h"

namespace cuda_host::watched {
namespace {

uint64_t barriers_left = 0;

// Each thread's last `continue` in a loop that holds a barrier.
struct Continue {
    const Site* site;
    uint64_t barriers_left;
} last_continue[max_block_threads];

void report_by(unsigned thread, Finding finding) {
    finding.culprit = culprit_in_block(thread);
    report(finding);
}

void report_other_barrier(const Site& site) {
    const auto [low, high] = std::minmax(site.number, barrier.site->number);
    if (!is_first("barrier", low, high)) return;
    report_by(barrier.first_number,
              {"barrier",
               "threads of one block wait at different barriers",
               barrier.site->place,
               name_thread(barrier.first_thread, blockIdx) + " waits here",
               {{site.place, who() + " waits here at the same time"}},
               "All threads of a block must come to the same __syncthreads(). Move it out of the `if`, or "
               "give all threads the same number of turns of the loop."});
}

// All barriers of one loop are one mistake.
void report_other_turn(const Site& site, unsigned loop, uint64_t first_turn, uint64_t own_turn) {
    if (!is_first("turn", moment.kernel, loop)) return;
    const bool is_ahead = own_turn > first_turn;
    const std::string first = name_thread(barrier.first_thread, blockIdx);
    const std::string meeting =
        (is_ahead ? first : who()) +
        text(" waits here in turn %zu of its loop, and ", size_t(std::min(first_turn, own_turn))) +
        (is_ahead ? who() : first) + text(" in turn %zu", size_t(std::max(first_turn, own_turn)));
    const unsigned skipper = is_ahead ? running_thread() : barrier.first_number;
    const Continue& skip = last_continue[skipper];
    const char* title = "some threads skip a barrier";
    if (skip.site && skip.barriers_left == barriers_left) {
        report_by(skipper,
                  {"barrier",
                   title,
                   skip.site->place,
                   (is_ahead ? who() : first) + " leaves a turn of its loop here",
                   {{site.place, meeting}},
                   "A GPU may hang. All threads must reach each __syncthreads() in every turn: put the work "
                   "into an `if`, "
                   "and leave the barrier outside it."});
    } else {
        report(
            {"barrier",
             title,
             site.place,
             meeting,
             {},
             "A GPU may hang. All threads must reach a __syncthreads() in the same turns. Move it out of the "
             "`if`, or give all threads the same number of turns of the inner loop."});
    }
}

}  // namespace

void come_to_barrier(const Site& site) {
    if (!barrier.site) barrier = {&site, threadIdx, running_thread()};
    if (barrier.site != &site) return report_other_barrier(site);
    const Way &first = way_of(barrier.first_number), &own = way_of(running_thread());
    for (unsigned i = 1; i <= std::min({first.depth, own.depth, Way::most_levels - 1}); ++i) {
        if (first.levels[i - 1].statement != own.levels[i - 1].statement) return;
        if (first.levels[i].turn != own.levels[i].turn)
            return report_other_turn(site, own.levels[i - 1].statement, first.levels[i].turn,
                                     own.levels[i].turn);
    }
}

void leave_barrier() {
    barrier = {};
    ++barriers_left;
}

void remember_continue(const Site& site) { last_continue[running_thread()] = {&site, barriers_left}; }

void report_absent_lane(const Site& site, unsigned lane) {
    if (!is_first("shuffle", site.number)) return;
    report({"shuffle",
            "shuffle from a lane that takes no part",
            site.place,
            who() + text(", which is lane %u, reads from lane %u, and gets garbage",
                         running_thread() % warpSize, lane),
            {},
            "That lane has returned, is left out of the mask, or lies beyond the block. Keep all 32 "
            "lanes in the shuffle, and give the idle ones a neutral value such as 0."});
}

}  // namespace cuda_host::watched
