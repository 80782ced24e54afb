#include "executor/check/downloads.h"

#include <map>

namespace cuda_host::watched {
namespace {

struct Downloads {
    Place suspect = 0;
    bool has_later_part = false;  // the array comes back in pieces, so the first is no mistake
};

}  // namespace

void check_download_size(const Copy& copy, const Region& from, Place place) {
    const size_t size = from.largest_write, count = copy.row_bytes;
    if (size < 2 || copy.rows != 1 || copy.from_pitch != count) return;
    auto& known = immortal<std::map<const Region*, Downloads>>();
    if (uintptr_t(copy.from) != from.start) {
        Downloads& downloads = known[&from];
        downloads.has_later_part = true;
        if (downloads.suspect) excuse(downloads.suspect);
        return;
    }
    const bool is_one_element = count == size;
    if (count * size != from.bytes || is_one_element || known[&from].has_later_part) return;
    known[&from].suspect = place;
    if (!is_first("short-download", place)) return;
    Finding finding{"short-download",
                    "the size of this copy seems to count elements",
                    place,
                    text("it brings back %zu bytes, and ", count) + from.title() +
                        text(" has %zu elements of %zu bytes", count, size),
                    {},
                    "A copy's size is in bytes, as in n * sizeof(float)."};
    finding.unless = place;
    report(finding);
}

}  // namespace cuda_host::watched
