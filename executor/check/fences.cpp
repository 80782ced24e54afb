#include "executor/check/fences.h"

namespace cuda_host::watched {
namespace {

// The fences of one scope in the running block.
struct Fences {
    Fenced of_thread[max_block_threads];
    Cell in_warp[max_block_threads / warpSize], before_meeting[max_block_threads / warpSize];
    Cell in_block, before_barrier;

    Fenced covered() const {
        const unsigned thread = running_thread();
        const Fenced& own = of_thread[thread];
        const auto recent = [](Cell time) { return time > times.block_start ? time : 0; };
        return {thread, recent(own.own), recent(std::max(own.warp, before_meeting[thread / warpSize])),
                recent(std::max(own.block, before_barrier))};
    }
};

Fences device_fences, block_fences;
Place last_narrow_fence;

Fenced waited_for(Cell until) { return {running_thread(), until, last_met_lanes(), times.last_barrier}; }

}  // namespace

void pass_fence(Scope scope, Place place) {
    const Cell time = move_time_on();
    if (scope == Scope::block) last_narrow_fence = place;
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (scope == Scope::block && fences == &device_fences) continue;
        fences->of_thread[running_thread()] = waited_for(time);
        fences->in_warp[running_thread() / warpSize] = fences->in_block = time;
    }
}

void share_fences_in_block(Cell previous_barrier) {
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (fences->in_block > previous_barrier) fences->before_barrier = times.last_barrier;
    }
}

void share_fences_in_warp(unsigned warp, Cell time) {
    for (Fences* fences : {&device_fences, &block_fences}) {
        if (fences->in_warp[warp] > std::max(fences->before_meeting[warp], times.block_start))
            fences->before_meeting[warp] = time;
    }
}

bool has_fenced(Cell since) {
    return block_fences.in_block > times.block_start && block_fences.covered().latest() > since;
}

Handover handover_now() {
    return {waited_for(next_time()), block_fences.covered(), device_fences.covered(), last_narrow_fence};
}

}  // namespace cuda_host::watched
