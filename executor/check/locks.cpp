#include "executor/check/locks.h"

#include <cstring>
#include <optional>

#include "executor/check/sections.h"

namespace cuda_host::watched {
namespace {

// Most swaps take no lock, and are never undone. The oldest are forgotten, which can only hide a mistake.
constexpr size_t most_held = 64;

// An access under a lock that is held, and one under an earlier section of that lock.
struct Conflict {
    Race race;
    size_t earlier_section;
};

// A missing first fence shows at the first conflict, and a missing second one at the last.
struct Held {
    Section section;
    std::optional<Conflict> first_doubtful = {}, last = {};
};

struct Locks {
    std::vector<Held> held;         // by the running block, the oldest first
    std::vector<Section> sections;  // of the launch, as they ended
};

Locks& locks() { return immortal<Locks>(); }

struct Swap {
    const void* word = nullptr;
    size_t bytes;
    Flag flag;
    uint64_t before;
    Cell cell, next_time;

    uint64_t value() const {
        uint64_t value = 0;
        memcpy(&value, word, std::min(bytes, sizeof value));
        return value;
    }
} last_swap;

Cell unlocked_at[max_block_threads];

std::vector<Held>::iterator find_held(Flag flag) {
    return std::find_if(locks().held.begin(), locks().held.end(),
                        [&](const Held& held) { return held.section.lock == flag; });
}

// The number of the section, of any lock or of this one, in which an earlier access was made.
std::optional<size_t> section_around(Cell cell, std::optional<Flag> lock = std::nullopt) {
    const std::vector<Section>& all = locks().sections;
    const size_t first = std::partition_point(all.begin(), all.end(),
                                              [&](const Section& section) {
                                                  return section.handover.waited_for.own <= cell;
                                              }) -
                         all.begin();
    for (size_t number = first; number < std::min(all.size(), first + 2 * most_held); ++number) {
        if (all[number].holds(cell) && (!lock || all[number].lock == *lock)) return number;
    }
    return std::nullopt;
}

void end_section(Held& held, const Swap& unlock) {
    Section& section = held.section;
    section.unlock = unlock.cell;
    section.handover = handover_now();
    section.handover.waited_for.own = unlocked_at[running_thread()] = unlock.next_time;
    for (const std::optional<Conflict>& conflict : {held.first_doubtful, held.last}) {
        if (conflict && section.holds(conflict->race.later))
            check_fences(conflict->race, locks().sections[conflict->earlier_section], section);
    }
    locks().sections.push_back(section);
}

// As far as can be told before the lock is given up.
bool is_well_fenced(const Conflict& conflict, const Section& later) {
    const Section& earlier = locks().sections[conflict.earlier_section];
    const Race& race = conflict.race;
    const Scope scope = scope_for(race.earlier);
    return earlier.acquires_for(race.earlier, scope) && earlier.releases(race.earlier, scope) &&
           later.acquires_for(race.later, scope);
}

// Then the two cannot change places, and what looks like a lock need not be one.
bool is_ordered_without_locks(Cell cell) {
    return is_before_meeting(cell) || find_heard(cell, Certainty::possible, [&](const Release& release) {
               return orders(release, cell) && !holds_lock(release.flag);
           });
}

}  // namespace

void forget_locks() { locks().sections.clear(); }

void forget_held_locks() { locks().held.clear(); }

void watch_swap(const Touch& touch, const Site& site) {
    const Cell cell = times.now | site.number;
    last_swap = {reinterpret_cast<void*>(touch.address),
                 touch.bytes,
                 flag_at(touch.region, touch.address),
                 0,
                 cell,
                 move_time_on()};
    last_swap.before = last_swap.value();
}

void settle_last_swap() {
    if (!last_swap.word) return;
    const Swap swap = std::exchange(last_swap, {});
    if (swap.value() == swap.before) return;
    std::vector<Held>& held = locks().held;
    if (const auto same = find_held(swap.flag); same != held.end()) {
        const bool unlocks =
            swap.value() == same->section.free_value && same->section.was_entered_for(swap.cell);
        if (unlocks) end_section(*same, swap);
        held.erase(same);
        if (unlocks) return;
    }
    if (held.size() == most_held) held.erase(held.begin(), held.begin() + most_held / 2);
    held.push_back({{swap.flag, swap.before, swap.cell, swap.next_time}});
}

void share_locks_in_block() {
    for (Held& held : locks().held)
        held.section.for_block = std::min(held.section.for_block, times.last_barrier);
}

void share_locks_in_warp(unsigned lanes, Cell time) {
    for (Held& held : locks().held) {
        const unsigned taker = thread_of(held.section.take);
        if (taker / warpSize == running_thread() / warpSize && lanes >> taker % warpSize & 1)
            held.section.for_warp = std::min(held.section.for_warp, time);
    }
}

void fence_held_locks(Scope scope, Place place) {
    const Cell time = times.now >> time_shift << time_shift;
    for (Held& held : locks().held) {
        Section& section = held.section;
        if (!section.was_entered_for(times.now)) continue;
        if (scope == Scope::block && section.block_fence == Section::never) section.narrow_fence = place;
        section.block_fence = std::min(section.block_fence, time);
        if (scope == Scope::device) section.device_fence = std::min(section.device_fence, time);
    }
}

bool holds_lock(Flag flag) {
    const auto held = find_held(flag);
    return held != locks().held.end() && held->section.was_entered_for(times.now);
}

Cell last_unlock() { return unlocked_at[running_thread()]; }

bool was_under_lock(Cell cell) { return section_around(cell).has_value(); }

bool is_left_to_lock(const Race& race) {
    settle_last_swap();
    if (locks().sections.empty()) return false;
    // Of several locks, one with its fences is enough.
    Held* chosen = nullptr;
    Conflict conflict{};
    for (Held& held : locks().held) {
        if (!held.section.was_entered_for(race.later) || held.section.lock == race.flag()) continue;
        const std::optional<size_t> earlier = section_around(race.earlier, held.section.lock);
        if (!earlier || locks().sections[*earlier].free_value != held.section.free_value) continue;
        if (chosen &&
            (is_well_fenced(conflict, chosen->section) || !is_well_fenced({race, *earlier}, held.section)))
            continue;
        chosen = &held;
        conflict = {race, *earlier};
    }
    if (!chosen || is_ordered_without_locks(race.earlier)) return false;
    if (!chosen->first_doubtful && !is_well_fenced(conflict, chosen->section)) {
        chosen->first_doubtful = conflict;
    } else {
        chosen->last = conflict;
    }
    // Any other thread is inside only if it meets the taker again before the end.
    return thread_of(chosen->section.take) == running_thread();
}

bool seems_under_lock() {
    return std::any_of(locks().held.begin(), locks().held.end(), [](const Held& held) {
        const Section& section = held.section;
        return section.free_value == 0 && section.block_fence != Section::never &&
               section.was_entered_for(times.now);
    });
}

}  // namespace cuda_host::watched
