// Nearly all accesses are like the one before: a known instruction, a good address, a page that the launch
// has touched at this size, and no race. This does for them what races.cpp does, in a few dozen instructions.
// Unless a plug-in needs every access, the hooks ask here first, and make an event only of the rest.
#pragma once

#include "executor/check/races.h"
#include "executor/check/unwritten.h"
#include "executor/watch/paths.h"
#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// Returns false, having changed nothing, if the access needs a closer look.
template <size_t Size, Access Kind>
[[gnu::always_inline]] inline bool record_usual(const void* instruction, uintptr_t address) {
    const Site* site = site_buckets[uint16_t(uintptr_t(instruction))];
    if (!site || site->instruction != instruction || !site->region || every_access_is_an_event) return false;
    const size_t offset = address - site->span.start;
    if (offset % Size != 0 || offset >= site->span.bytes / Size * Size) return false;
    Page* page = site->region->pages[offset / page_bytes];
    if (!page || size_t(1) << page->shift != Size || page->planes[old_atomic]) return false;

    const size_t byte = offset % page_bytes, i = byte / Size;
    const Cell oldest = site->region->space == Space::shared ? times.block_start : 1;
    Cell *writes = page->planes[last_write], *reads = page->planes[old_read],
         *newer_reads = page->planes[new_read];
    const bool was_written = writes && writes[i] >= oldest;
    if (was_written && !is_plainly_before(writes[i])) return false;
    const bool follows_read = reads && (reads[i] < oldest || is_plainly_before(reads[i]));

    Cell* cells = nullptr;
    if (Kind == Access::read) {
        const uint64_t unwritten =
            page->all_written || was_written ? 0 : ~page->written.lines[byte / 64] >> byte % 64;
        if (!reads || unwritten % (1 << Size) != 0) return false;
        cells = follows_read ? reads : newer_reads;
    } else if (!is_write_pending && (!reads || follows_read) &&
               (!newer_reads || newer_reads[i] < oldest || is_plainly_before(newer_reads[i]))) {
        cells = writes;
    }
    if (!cells) return false;
    cells[i] = times.now | site->number;
    page->touched_lines |= uint64_t(1) << byte / line_bytes;
    if (running_path) running_path->add(Step::access(*site, site->region->space, Size), address);
    return true;
}

// Most of the host's accesses to managed memory need neither the lock nor a closer look.
inline bool is_plainly_fine(uintptr_t address, size_t bytes, Access access) {
    Region* region = arena.holds(address) ? slots[(address - arena.start) >> slot_bits] : nullptr;
    if (!region || region->is_device_only() || region->freed || !region->holds(address, bytes) ||
        !region->pages || bytes > 16)
        return false;
    region->last_host_use = moment.operation;
    const Page* page = region->pages[(address - region->start) / page_bytes];
    return (!page || page->uses.empty()) && (changes(access) || !looks_fresh(address));
}

}  // namespace cuda_host::watched
