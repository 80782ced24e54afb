#include "executor/check/races.h"

#include <cstring>

#include "executor/check/locks.h"
#include "executor/check/unwritten.h"
#include "executor/check/volatiles.h"

namespace cuda_host::watched {
namespace {

struct LastWrite {
    enum { to_compare, to_see_change, to_undo } state = to_compare;
    Race race{};
    char before[largest_undo] = {};
} last;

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

// For an earlier access that is not plainly before the running one.
Clash clash_of(const Race& race) {
    const Site &earlier = site_of(race.earlier), &later = site_of(race.later);
    const bool are_volatile = is_volatile(earlier) && is_volatile(later);
    const bool has_volatile_store = earlier.is_volatile_store || later.is_volatile_store;
    if (!conflict(earlier.access, later.access) && !(are_volatile && has_volatile_store)) return Clash::none;
    if (is_left_to_lock(race)) return Clash::none;
    if (has_volatile_store && is_strong(earlier) && is_strong(later)) return volatile_clash(race);
    if (is_otherwise_before(race.earlier)) return Clash::none;
    return earlier.access == Access::write && later.access == Access::write ? Clash::two_writes : Clash::race;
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
        if (earlier < oldest || is_plainly_before(earlier)) return Clash::none;
        // A write that has lost a race was compared then.
        if (plane != last_write && site_of(earlier).access == Access::write && access == Access::write)
            return Clash::none;
        const Race race{&region, address, bytes, earlier, now};
        const Clash clash = clash_of(race);
        if (clash == Clash::race || (clash != Clash::none && bytes > largest_undo)) {
            report_race(race);
        } else if (clash != Clash::none) {
            remember(race, clash == Clash::two_writes ? LastWrite::to_compare : LastWrite::to_see_change);
        }
        return clash;
    };
    const auto keep = [&](Plane old_plane, Plane new_plane) {
        Cell& kept = page.plane(old_plane)[i];
        (kept < oldest || is_plainly_before(kept) ? kept : page.plane(new_plane)[i]) = now;
    };

    const Cell written = cell(last_write);
    const bool was_written = written >= oldest || cell(old_atomic) >= oldest;
    if (meet(last_write) == Clash::two_writes) {
        // Even if the two store the same value, a later read races with the first.
        if (Cell& kept = page.plane(old_atomic)[i]; kept < oldest || is_plainly_before(kept)) kept = written;
    }
    if (page.planes[old_atomic] && (access != Access::atomic || site.is_volatile_store)) {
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

Cell kept_access(Region& region, uintptr_t address, Plane plane) {
    const size_t offset = address - region.start;
    const Page& page = page_at(region, offset);
    const Cell cell = page.planes[plane] ? page.planes[plane][offset % page_bytes >> page.shift] : 0;
    return region.space == Space::shared && cell < times.block_start ? 0 : cell;
}

void undo_write(uintptr_t address, size_t bytes) {
    remember({nullptr, address, bytes, 0, 0}, LastWrite::to_undo);
}

void settle_last_write() {
    if (!std::exchange(is_write_pending, false)) return;
    void* place = reinterpret_cast<void*>(last.race.address);
    if (last.state == LastWrite::to_undo) {
        memcpy(place, last.before, last.race.bytes);
    } else if (memcmp(place, last.before, last.race.bytes) != 0) {
        report_race(last.race);
    } else if (last.state == LastWrite::to_compare) {
        report_same_value(last.race);
    }
}

}  // namespace cuda_host::watched
