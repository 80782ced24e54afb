#include "executor/check/releases.h"

#include <map>
#include <unordered_map>

namespace cuda_host::watched {
namespace {

// Releases with no fence order nothing. They show where one is missing, and a launch's first will do for
// that.
constexpr size_t most_unfenced_releases = 1 << 16;

// The releases that somebody has heard of, by their numbers: the first n at each flag.
struct Heard {
    size_t everywhere = 0;
    std::vector<std::pair<Flag, size_t>> at_flag;

    bool is_empty() const { return everywhere == 0 && at_flag.empty(); }

    bool surely_of(Flag flag, size_t number) const {
        return std::any_of(at_flag.begin(), at_flag.end(),
                           [&](const auto& entry) { return entry.first == flag && number < entry.second; });
    }
    bool of(Flag flag, size_t number) const { return number < everywhere || surely_of(flag, number); }

    void add(Flag flag, size_t count) {
        if (of(flag, count - 1)) return;
        const auto same = std::find_if(at_flag.begin(), at_flag.end(),
                                       [&](const auto& entry) { return entry.first == flag; });
        (same == at_flag.end() ? at_flag.emplace_back() : *same) = {flag, count};
        // A chain of flags would make this grow with the grid. Merging may hide a race, and invents none.
        if (at_flag.size() > 16) {
            for (const auto& entry : at_flag) everywhere = std::max(everywhere, entry.second);
            at_flag.clear();
        }
    }

    void add(const Heard& other) {
        everywhere = std::max(everywhere, other.everywhere);
        for (const auto& [flag, count] : other.at_flag) add(flag, count);
    }
};

struct Releases {
    std::vector<Release> made;
    size_t unfenced = 0;
    std::vector<size_t> narrow;  // those of the running block that cover more for it than for the device
    Cell last_volatile_store = 0;
    std::unordered_map<Flag, Heard> at_flag;
    Heard by_block;
    std::map<unsigned, Heard> by_thread;
};

Releases& releases() { return immortal<Releases>(); }

const Heard& heard_by_running_thread() {
    const auto own = releases().by_thread.find(running_thread());
    return own == releases().by_thread.end() ? immortal<Heard>() : own->second;
}

// Only volatile data needs them: a plain access that nothing orders is a race in any case.
bool wants_unfenced_release() {
    Releases& all = releases();
    return all.last_volatile_store >= times.block_start && ++all.unfenced <= most_unfenced_releases;
}

// As each turn of a wait by atomics does, of which there may be millions.
bool is_repeated(const Release& next, const Release& last) {
    return next.flag == last.flag && next.block_start == last.block_start &&
           thread_of(next.made) == thread_of(last.made) && site_number(next.made) == site_number(last.made) &&
           next.handover.for_block.latest() == last.handover.for_block.latest() &&
           next.handover.for_device.latest() == last.handover.for_device.latest();
}

}  // namespace

void forget_releases() {
    releases().made.clear();
    releases().unfenced = 0;
    if (!releases().at_flag.empty()) releases().at_flag = {};
}

void forget_heard() {
    releases().by_block = {};
    releases().by_thread.clear();
    releases().narrow.clear();
}

void share_heard_in_block() {
    for (const auto& [thread, heard] : releases().by_thread) releases().by_block.add(heard);
    releases().by_thread.clear();
}

void share_heard_in_warp(unsigned lanes) {
    std::map<unsigned, Heard>& by_thread = releases().by_thread;
    if (by_thread.empty()) return;
    Heard together;
    each_lane(lanes, [&](unsigned thread) { together.add(by_thread[thread]); });
    each_lane(lanes, [&](unsigned thread) { by_thread[thread] = together; });
}

void widen_heard() {
    Releases& all = releases();
    const Heard& own = heard_by_running_thread();
    std::vector<size_t> unheard;
    for (const size_t number : all.narrow) {
        Release& release = all.made[number];
        if (own.of(release.flag, number) || all.by_block.of(release.flag, number)) {
            release.handover.for_device = release.handover.for_block;
        } else {
            unheard.push_back(number);
        }
    }
    all.narrow = std::move(unheard);
}

void release(Flag flag, const Site& site, bool counts) {
    Releases& all = releases();
    if (site.is_volatile_store) all.last_volatile_store = times.now;
    if (site.access == Access::atomic && has_acquired()) {
        all.at_flag[flag].add(all.by_block);
        all.at_flag[flag].add(heard_by_running_thread());
    }
    if (!has_fenced() && !wants_unfenced_release()) return;
    const Handover handover = handover_now();
    const Release next{flag, times.block_start, times.now | site.number, handover, counts};
    if (!all.made.empty() && is_repeated(next, all.made.back())) {
        all.made.back().made = next.made;
        return;
    }
    if (handover.for_block.latest() > handover.for_device.latest()) all.narrow.push_back(all.made.size());
    all.made.push_back(next);
    all.at_flag[flag].add(flag, all.made.size());
}

void acquire(Flag flag) {
    Releases& all = releases();
    if (all.made.empty()) return;
    if (const auto there = all.at_flag.find(flag); there != all.at_flag.end())
        all.by_thread[running_thread()].add(there->second);
}

bool has_acquired() { return !releases().by_thread.empty() || !releases().by_block.is_empty(); }

const Release* find_heard(Cell cell, Certainty certainty, const std::function<bool(const Release&)>& fits) {
    if (!has_acquired()) return nullptr;
    const Releases& all = releases();
    const Heard& own = heard_by_running_thread();
    const auto has_heard = certainty == Certainty::sure ? &Heard::surely_of : &Heard::of;
    const Cell block_start = start_of_block(cell);
    const auto end = std::partition_point(all.made.begin(), all.made.end(), [&](const Release& release) {
        return release.block_start <= block_start;
    });
    for (size_t number = end - all.made.begin(); number-- > 0;) {
        const Release& release = all.made[number];
        if (release.made >> time_shift < cell >> time_shift) break;
        if (fits(release) &&
            ((own.*has_heard)(release.flag, number) || (all.by_block.*has_heard)(release.flag, number)))
            return &release;
    }
    return nullptr;
}

const Release* failed_release(Cell cell, Flag own_flag) {
    return find_heard(cell, Certainty::sure, [&](const Release& release) {
        return release.handover.waited_for.covers(cell) && release.flag != own_flag &&
               site_number(release.made) != site_number(cell);
    });
}

const Release* early_release(Cell cell, Flag own_flag) {
    return find_heard(start_of_block(cell), Certainty::sure, [&](const Release& release) {
        return thread_of(release.made) == thread_of(cell) && release.made < cell &&
               release.handover.for_block.own != 0 && release.flag != own_flag;
    });
}

}  // namespace cuda_host::watched
