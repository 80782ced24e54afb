#include "executor/check/grid_barriers.h"

#include <map>

#include "executor/check/races.h"
#include "executor/watch/launches.h"

namespace cuda_host::watched {
namespace {

using PageBytes = std::map<Page*, Bytes>;

// Each block has a host thread of its own.
thread_local PageBytes written_by_own_block;

// The pages that are marked for the running block, with what they had before.
PageBytes& marked_pages() { return immortal<PageBytes>(); }

void add_writes_of_block(const Page& page, Bytes& bytes) {
    for (const Plane plane : {last_write, old_atomic}) {
        for (size_t i = 0; page.planes[plane] && i < page_bytes >> page.shift; ++i) {
            if (page.planes[plane][i] >= times.block_start)
                bytes.add(i << page.shift, size_t(1) << page.shift);
        }
    }
}

}  // namespace

void note_written_shared() {
    written_by_own_block.clear();
    for (const auto& [page, before] : marked_pages()) written_by_own_block[page] = page->written;
    for (const auto& [region, offset] : touched_pages()) {
        const bool is_own = region->name || region->start == uintptr_t(dynamic_shared_memory());
        if (region->space != Space::shared || !is_own) continue;
        Page& page = page_at(*region, offset);
        add_writes_of_block(page, written_by_own_block[&page]);
    }
}

void recall_written_shared() {
    for (const auto& [page, bytes] : written_by_own_block) {
        marked_pages()[page] = page->written;
        page->mark_written(bytes);
    }
}

void forget_written_shared() {
    for (const auto& [page, before] : marked_pages()) {
        page->written = before;
        page->all_written = false;
    }
    marked_pages().clear();
}

void report_plain_launch() {
    if (!is_first("grid-sync", running().place)) return;
    report(
        {"grid-sync",
         "grid.sync() without a cooperative launch",
         running().place,
         "this is a plain launch, whose blocks need not run at the same time",
         {{here(), "the kernel waits for its whole grid here"}},
         "Launch it with cudaLaunchCooperativeKernel, and with no more blocks than the GPU holds at once. Or "
         "split the kernel in two at the grid.sync()."});
}

void report_absent_block() {
    const Place place = here();
    if (!is_first("grid-sync", place)) return;
    report({"grid-sync",
            "some blocks skip a grid.sync()",
            place,
            "block " + spell(blockIdx, gridDim) + " waits here for a block that has ended",
            {},
            "A GPU hangs. Every block must make the same number of calls, and its thread 0 must be among the "
            "callers. Put the work into an `if`, and leave the grid.sync() outside it."});
}

}  // namespace cuda_host::watched
