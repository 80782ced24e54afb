#include "executor/check/races.h"

#include <cstring>

#include "executor/check/unwritten.h"

namespace cuda_host::watched {
namespace {

struct Race {
    Region* region;
    uintptr_t address;
    size_t bytes;
    Cell earlier, later;
};

struct LastWrite {
    enum { to_compare, to_undo } state = to_compare;
    Race race{};
    char before[largest_undo] = {};
} last;

// As in the old reductions that end in one warp and a volatile pointer.
bool counts_on_lockstep(const Race& race) {
    return race.earlier >= times.block_start &&
           thread_of(race.earlier) / warpSize == thread_of(race.later) / warpSize &&
           (site_of(race.earlier).access == Access::poll || site_of(race.later).access == Access::poll);
}

const char* advice_for(const Race& race) {
    const Access one = site_of(race.earlier).access, other = site_of(race.later).access;
    const bool both_write = one == Access::write && other == Access::write;
    const bool is_handed_over =
        one == Access::write && !changes(other) &&
        (has_acquired() || (times.last_atomic > times.block_start && race.earlier < times.block_start));
    if (counts_on_lockstep(race))
        return "Since Volta the threads of a warp need not run in step, and volatile does not make them. Put "
               "__syncwarp() between each read and each write, or use __shfl_down_sync.";
    if (site_of(race.later).only_for_block && one == Access::atomic)
        return "An atomic that ends in _block is atomic only within one block. Leave that ending out.";
    if (is_handed_over)
        return "If an atomic is to hand this value over, the writer needs __threadfence() between its write "
               "and that atomic. Otherwise use a barrier, or between blocks, two launches.";
    if (race.earlier < times.block_start) {
        if (both_write)
            return "Give each thread an element of its own (does the index use blockIdx?), or use an atomic "
                   "such as atomicAdd.";
        if (one == Access::atomic || other == Access::atomic)
            return "Blocks cannot wait for each other. Clear or read this value in another launch, or with a "
                   "copy.";
        return "Blocks cannot wait for each other. Write into a second array, or use two launches. To add to "
               "one place, use atomicAdd.";
    }
    if (both_write) return "Give each thread an element of its own, or use an atomic such as atomicAdd.";
    return "Put __syncthreads() between the two, even within one warp. A loop needs one at the end of each "
           "turn too, so that all have read before the next turn writes.";
}

unsigned facts_of(const Race& race, const Site& other) {
    unsigned facts = 0;
    if (race.earlier >= times.block_start) facts |= in_one_block;
    if (counts_on_lockstep(race)) facts |= in_lockstep;
    if (!changes(other.access)) facts |= other_reads;
    if (other.access == Access::write) facts |= other_writes;
    return facts;
}

void report_race(const Race& race, bool same_value = false) {
    // The finding stands at the write.
    Cell first = race.later, second = race.earlier;
    const auto rank = [](Cell cell) {
        return site_of(cell).access == Access::write ? 2 : changes(site_of(cell).access);
    };
    if (rank(second) > rank(first)) std::swap(first, second);
    const Site &writer = site_of(first), &other = site_of(second);
    const char* kind = same_value ? "same-value-race" : "race";
    if (!is_first(kind, writer.number, other.number)) return;
    const char* space = race.region->space == Space::shared ? "shared" : "global";
    report(
        {kind,
         text(same_value ? "threads store the same value to one place in %s memory" : "race on %s memory",
              space),
         writer.place,
         maker_of(first) + " " + verb(writer.access) + " " + race.region->element(race.address, race.bytes),
         {{other.place,
           maker_of(second) + " " + verb(other.access) + " it here, and nothing orders the two"}},
         same_value ? "The result is right as long as the values are equal. If one store is meant, let one "
                      "thread make it."
                    : advice_for(race),
         counts_on_lockstep(race) ? "lockstep" : "",
         facts_of(race, other),
         writer.access == Access::atomic ? other.place : 0});
}

void remember(const Race& race, decltype(last.state) state) {
    is_write_pending = true;
    last.state = state;
    last.race = race;
    memcpy(last.before, reinterpret_cast<void*>(race.address), race.bytes);
}

Page& touch(Region& region, size_t offset, unsigned shift) {
    Page& page = page_at(region, offset);
    if (!page.touched_lines) {
        touched_pages().push_back({&region, offset / page_bytes * page_bytes});
        page.shift = shift;
        see_host_writes(region, offset);
    } else if (shift < page.shift) {
        page.refine(shift);
    }
    return page;
}

// One cell's worth of an access. Returns whether the launch has written it before.
bool check_cell(Region& region, Page& page, size_t offset, const Site& site, uintptr_t address,
                size_t bytes) {
    const size_t i = offset % page_bytes >> page.shift;
    page.touched_lines |= uint64_t(1) << (offset % page_bytes / line_bytes);
    const Access access = site.access;
    const Cell now = times.now | site.number;
    // Shared memory is new in each block.
    const Cell oldest = region.space == Space::shared ? times.block_start : 1;
    const auto cell = [&](Plane plane) { return page.planes[plane] ? page.planes[plane][i] : 0; };
    const auto meet = [&](Plane plane) {
        const Cell earlier = cell(plane);
        if (earlier < oldest || !may_race(earlier)) return;
        const Access other = site_of(earlier).access;
        if (other == Access::write && access == Access::write) return;  // those are compared, below
        if (conflict(other, access) || (site.only_for_block && earlier < times.block_start))
            report_race({&region, address, bytes, earlier, now});
    };
    const auto keep = [&](Plane old_plane, Plane new_plane) {
        Cell& kept = page.plane(old_plane)[i];
        (kept < oldest || is_plainly_before(kept) ? kept : page.plane(new_plane)[i]) = now;
    };

    const Cell written = cell(last_write);
    const bool was_written = written >= oldest || cell(old_atomic) >= oldest;
    if (written >= oldest && may_race(written)) {
        if (access != Access::write || bytes > largest_undo) {
            report_race({&region, address, bytes, written, now});
        } else {
            remember({&region, address, bytes, written, now}, LastWrite::to_compare);
            // Even if the two store the same value, a later read races with the first.
            if (Cell& kept = page.plane(old_atomic)[i]; kept < oldest || is_plainly_before(kept))
                kept = written;
        }
    }
    if (page.planes[old_atomic] && (conflict(access, Access::atomic) || site.only_for_block)) {
        meet(old_atomic);
        meet(new_atomic);
    }
    if (!changes(access)) {
        keep(old_read, new_read);
        return was_written;
    }
    if (page.planes[old_read]) {
        meet(old_read);
        meet(new_read);
        // What races with these reads from now on races with this write too.
        if (access == Access::write) page.planes[old_read][i] = 0;
        if (access == Access::write && page.planes[new_read]) page.planes[new_read][i] = 0;
    }
    if (access == Access::write) {
        page.plane(last_write)[i] = now;
    } else {
        keep(old_atomic, new_atomic);
    }
    return was_written;
}

}  // namespace

void check_access(Region& region, Site& site, uintptr_t address, size_t bytes, bool reads) {
    if (!reads) {
        region.smallest_write = std::min(region.smallest_write, bytes);
        region.largest_write = std::max(region.largest_write, bytes);
    }
    const size_t start = address - region.start;
    const unsigned shift = __builtin_ctzll(start | bytes | 16);
    size_t unwritten = 0;
    for (size_t offset = start; offset < start + bytes;) {
        Page& page = touch(region, offset, shift);
        const size_t size = size_t(1) << page.shift;
        if (!check_cell(region, page, offset, site, address, bytes) && reads && !page.all_written)
            unwritten += size - page.written.count_in(offset % page_bytes, size);
        offset += size;
    }
    if (unwritten > 0) read_unwritten(region, site, address, bytes, unwritten);
}

void excuse_guess(Region& region, uintptr_t address) {
    const size_t offset = address - region.start;
    const Page& page = page_at(region, offset);
    for (const Plane plane : {old_read, new_read}) {
        const Cell cell = page.planes[plane] ? page.planes[plane][offset % page_bytes >> page.shift] : 0;
        if (cell < times.last_barrier || thread_of(cell) != running_thread()) continue;
        excuse(site_of(cell).place);
    }
}

void undo_write(uintptr_t address, size_t bytes) {
    remember({nullptr, address, bytes, 0, 0}, LastWrite::to_undo);
}

void settle_last_write() {
    if (!std::exchange(is_write_pending, false)) return;
    void* place = reinterpret_cast<void*>(last.race.address);
    if (last.state == LastWrite::to_undo) {
        memcpy(place, last.before, last.race.bytes);
    } else {
        report_race(last.race, memcmp(place, last.before, last.race.bytes) == 0);
    }
}

}  // namespace cuda_host::watched
