#include "executor/check/stream_races.h"

#include <algorithm>

namespace cuda_host::watched {
namespace {

// On an H100, a cudaMemcpy of up to this size has arrived when it returns. CUDA does not promise that.
constexpr size_t largest_prompt_upload = 64 << 10;

size_t element_size(const Region& region) { return region.largest_write ? region.largest_write : 1; }

void report_between_streams(const Region& region, size_t offset, const Use& later, const Use& earlier) {
    const size_t staged = earlier.operation.staged_bytes;
    const bool is_small_upload = staged > 0 && staged <= largest_prompt_upload;
    if (!is_first(is_small_upload ? "upload" : "race", later.place, earlier.place)) return;
    const size_t size = element_size(region);
    const std::string what = size > 1 ? region.element(region.start + offset / size * size, size)
                                      : text("byte %zu of ", offset) + region.title();
    Finding finding{
        "race",
        "race between streams",
        later.place,
        text("this %s %s ", noun(later.operation), verb(later.access)) + what,
        {{earlier.place, text("a %s in another stream %s it here, and nothing orders the two",
                              noun(earlier.operation), verb(earlier.access))}},
        "Use one stream for both, or make the later one wait with cudaEventRecord and cudaStreamWaitEvent."};
    for (const Use* use : {&earlier, &later}) {
        if (use->operation.kernel)
            finding.notes.push_back({use->operation.place, use == &later
                                                               ? "the later kernel is launched here"
                                                               : "the earlier kernel is launched here"});
    }
    finding.kernel = later.operation.kernel ? later.operation.kernel : earlier.operation.kernel;
    if (!later.operation.kernel) finding.facts = by_host;
    if (staged > 0) {
        finding.advice =
            "A cudaMemcpy from ordinary memory may return before the data has arrived, and this stream does "
            "not wait "
            "for it. Call cudaDeviceSynchronize() after the copy, or copy with cudaMemcpyAsync in this "
            "stream.";
    }
    if (is_small_upload) finding.facts |= may_be_right;
    report(finding);
}

}  // namespace

void add_use(Region& region, size_t page_offset, const Use& use, bool keep) {
    Page& page = page_at(region, page_offset);
    drop_waited_uses(page);
    for (size_t i = page.uses.size(); i-- > 0;) {
        Use& earlier = page.uses[i];
        if (earlier.operation.number == use.operation.number) {
            if (earlier.place != use.place || earlier.access != use.access) continue;
            earlier.bytes.add(use.bytes);  // as after each grid.sync()
            keep = false;
            continue;
        }
        if (!comes_before_last(earlier.operation)) {
            const size_t byte =
                conflict(earlier.access, use.access) ? earlier.bytes.first_in_common(use.bytes) : page_bytes;
            if (byte < page_bytes) report_between_streams(region, page_offset + byte, use, earlier);
        } else if ((use.access == Access::write || use.access == earlier.access) &&
                   !earlier.bytes.remove(use.bytes)) {
            // Whatever would race with the earlier use races with this one.
            earlier = page.uses.back();
            page.uses.pop_back();
        }
    }
    if (keep) page.uses.push_back(use);
}

void drop_waited_uses(Page& page) {
    const auto is_over = [](const Use& use) { return host_has_waited_for(use.operation); };
    page.uses.erase(std::remove_if(page.uses.begin(), page.uses.end(), is_over), page.uses.end());
}

}  // namespace cuda_host::watched
