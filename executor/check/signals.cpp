#include "executor/check/signals.h"

#include "executor/check/volatiles.h"

namespace cuda_host::watched {
namespace {

bool has_narrow_atomics;  // whether any that ends in _block has run

Race with_kept(const Touch& touch, const Site& site, Plane plane) {
    return {&touch.region, touch.address, touch.bytes, kept_access(touch.region, touch.address, plane),
            times.now | site.number};
}

// The running thread is about to atomicCAS here. Its plain read of the place was only a first guess.
void excuse_guess(const Touch& touch) {
    for (const Plane plane : {old_read, new_read}) {
        const Cell cell = kept_access(touch.region, touch.address, plane);
        if (cell >= times.last_barrier && thread_of(cell) == running_thread()) excuse(site_of(cell).place);
    }
}

// Two atomics are atomic for each other only if the scope of each holds the thread of the other.
void check_scopes(const Touch& touch, const Site& site) {
    for (const Plane plane : {old_atomic, new_atomic, old_read, new_read}) {
        const Race race = with_kept(touch, site, plane);
        if (race.earlier == 0 || race.earlier >= times.block_start) continue;
        const Site& other = site_of(race.earlier);
        if ((site.reach == Reach::block || other.reach == Reach::block) && is_strong(other) &&
            !is_otherwise_before(race.earlier))
            report_narrow_atomic(race);
    }
}

void check_volatile_data(const Touch& touch) {
    Race race = with_kept(touch, touch.site, last_write);
    for (const Plane plane : {old_atomic, new_atomic})
        race.earlier = std::max(race.earlier, kept_access(touch.region, touch.address, plane));
    if (race.earlier && site_of(race.earlier).is_volatile_store && is_unfenced_data(race) &&
        !is_left_to_lock(race))
        report_race(race);
}

// A store that unlocks is an atomic, and so is one that may be a flag, since it follows a fence.
Site& site_of_store(const Touch& touch, Flag flag) {
    const bool unlocks = !touch.signal || holds_lock(flag);
    const bool is_atomic = unlocks || has_fenced(last_unlock());
    Site& site = is_atomic ? site_at(touch.site.instruction, Access::atomic) : touch.site;
    site.is_volatile_store = !unlocks;
    return site;
}

}  // namespace

void check_signal(const Touch& touch) {
    settle_last_swap();
    const Flag flag = flag_at(touch.region, touch.address);
    const bool is_store = touch.site.access == Access::write;
    Site& site = is_store ? site_of_store(touch, flag) : touch.site;
    const Atomic how = is_store ? Atomic::exchange : *touch.signal;
    if (is_store) move_time_on();

    if (how == Atomic::compare) excuse_guess(touch);
    if (site.reach == Reach::block) has_narrow_atomics = true;
    if (has_narrow_atomics) check_scopes(touch, site);
    if (site.access == Access::poll) check_volatile_data(touch);
    // What comes before the last change of this place comes before a read of it too.
    if (!site.is_volatile_store) acquire(flag);
    check_access(touch.region, site, touch.address, touch.bytes, how != Atomic::exchange);
    if (site.access == Access::poll) return;

    // With no fence, a store to shared memory is never taken for a flag.
    if (site.access == Access::atomic || touch.region.space != Space::shared)
        release(flag, site, how == Atomic::update);
    if (!site.is_volatile_store) {
        times.last_atomic = times.now;
        if (how != Atomic::update) last_swapped[running_thread()] = touch.address;
        if (how != Atomic::update || holds_lock(flag)) watch_swap(touch, site);
    } else {
        move_time_on();
    }
}

void check_fence(const Site& site, Scope scope) {
    settle_last_swap();
    pass_fence(scope, site.place);
    fence_held_locks(scope, site.place);
    if (scope == Scope::device) widen_heard();
}

}  // namespace cuda_host::watched
