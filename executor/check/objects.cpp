#include "executor/check/objects.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace cuda_host::watched {
namespace {

// An array of objects shows what it holds at its start.
constexpr size_t most_searched_bytes = 16 << 10;

struct Tables {
    std::map<uintptr_t, std::map<const Region*, Place>> of_host;
    std::set<uintptr_t> of_kernels;
};

Tables& tables() { return immortal<Tables>(); }

uintptr_t word_at(uintptr_t address) {
    uintptr_t word = 0;
    memcpy(&word, reinterpret_cast<void*>(address), sizeof word);
    return word;
}

bool is_table(uintptr_t address) {
    const auto holds_it = [&](const Span& span) { return span.holds(address, sizeof address); };
    return std::any_of(image().read_only.begin(), image().read_only.end(), holds_it) &&
           image().code.holds(word_at(address));
}

// The next table begins with a zero.
bool is_entry_of(uintptr_t table, uintptr_t entry) {
    for (; table < entry; table += sizeof table) {
        if (word_at(table) == 0) return false;
    }
    return true;
}

void note_host_object(const Region& region, uintptr_t table) {
    if (Place& place = tables().of_host[table][&region]; !place) place = here();
}

}  // namespace

void find_host_objects(const Copy& upload, const Region& to) {
    const uintptr_t start = uintptr_t(upload.to),
                    end = start + std::min(upload.row_bytes, most_searched_bytes);
    const uintptr_t base = image().base;
    for (uintptr_t address = start; address + sizeof address <= end; address += sizeof address) {
        const uintptr_t word = word_at(address);
        if (word > base && word - base < UINT32_MAX && is_table(word)) note_host_object(to, word);
    }
}

void note_built_object(uintptr_t address, uintptr_t table) {
    if (stack_top) {
        tables().of_kernels.insert(table);
    } else if (const Region* region = region_at(address); region && !region->is_device_only()) {
        note_host_object(*region, table);
    }
}

void check_virtual_call(const Site& site, uintptr_t entry) {
    const auto after = tables().of_host.upper_bound(entry);
    if (after == tables().of_host.begin()) return;
    const auto& [table, places] = *std::prev(after);
    if (tables().of_kernels.count(table) || !is_table(entry) || !is_entry_of(table, entry)) return;
    for (const auto& [region, place] : places) {
        if (region->last_launch != moment.operation || !is_first("host-object", place)) continue;
        report({"host-object",
                "virtual call on an object that the host built",
                place,
                "the object that is put into " + region->title() + " here points to the host's functions",
                {{site.place, who() + " calls one of them here"}},
                "Build the object in a kernel, with `new (place) Type(...)`, or make the function not "
                "virtual."});
    }
}

}  // namespace cuda_host::watched
