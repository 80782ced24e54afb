#include "executor/check/volatiles.h"

#include "executor/check/locks.h"

namespace cuda_host::watched {
namespace {

// signals.cpp has made it an atomic.
bool follows_fence(Cell store) { return site_of(store).access == Access::atomic; }

bool is_fenced_off(Cell cell) {
    return is_before_meeting(cell) || find_heard(cell, Certainty::possible, [&](const Release& release) {
               return orders(release, cell);
           });
}

bool is_lone_variable(const Race& race) { return race.region->bytes == race.bytes; }

// For a store with no fence and a read. A lone variable can say "found". A word that a later block reads can
// hold a value with its status, as in a look-back. That read may be a wait, which here never has to spin.
// But a thread that has signalled with a fence does not go on to signal without one.
bool may_be_bare_flag(const Race& race) {
    if (race.region->space == Space::shared) return false;
    const bool may_be_awaited = race.earlier < times.block_start && site_of(race.earlier).is_volatile_store;
    return (may_be_awaited || is_lone_variable(race)) && !early_release(race.earlier, race.flag());
}

}  // namespace

Clash volatile_clash(const Race& race) {
    const Site &earlier = site_of(race.earlier), &later = site_of(race.later);
    const Cell store = earlier.is_volatile_store ? race.earlier : race.later;
    if (earlier.access == Access::poll || later.access == Access::poll) {
        const bool is_right = follows_fence(store) || may_be_bare_flag(race) || is_fenced_off(race.earlier);
        return is_right ? Clash::none : Clash::race;
    }
    if (earlier.is_volatile_store && later.is_volatile_store && was_under_lock(race.earlier))
        return is_fenced_off(race.earlier) ? Clash::none : Clash::race_if_changed;
    if (!conflict(earlier.access, later.access) || is_otherwise_before(race.earlier)) return Clash::none;
    return earlier.is_volatile_store ? Clash::race_if_changed : Clash::race;
}

bool is_unfenced_data(const Race& race) {
    if (!has_acquired() || is_plainly_before(race.earlier) || is_otherwise_before(race.earlier)) return false;
    const Release* failed = failed_release(race.earlier, race.flag());
    if (!failed) return false;
    if (failed->handover.for_block.covers(race.earlier)) return true;
    // Threads that set flags often count as well, to take their next piece of work.
    return !failed->counts || (!follows_fence(race.earlier) && !is_lone_variable(race));
}

}  // namespace cuda_host::watched
