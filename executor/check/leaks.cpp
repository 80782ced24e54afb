#include "executor/check/leaks.h"

#include <map>

namespace cuda_host::watched {
namespace {

constexpr size_t fewest_leaks = 24;

// The allocations that one line makes with no launch between them, such as the rows of a table.
struct Round {
    uint64_t launches, operations;  // before it
    std::vector<const Region*> regions;
};

std::map<Place, std::vector<Round>>& rounds_by_place() {
    return immortal<std::map<Place, std::vector<Round>>>();
}

// The next round may still read this one's result. What is used after that is kept on purpose.
size_t bytes_lost(const Round& round, const Round& next_but_one) {
    size_t bytes = 0;
    for (const Region* region : round.regions) {
        const uint64_t last_use = std::max(region->last_launch, region->last_host_use);
        if (!region->freed && last_use <= next_but_one.operations) bytes += region->bytes;
    }
    return bytes;
}

}  // namespace

void note_allocation(const Region& region) {
    std::vector<Round>& rounds = rounds_by_place()[region.made];
    if (rounds.empty() || rounds.back().launches != running().number)
        rounds.push_back({running().number, moment.operation, {}});
    rounds.back().regions.push_back(&region);
}

void report_leaks() {
    for (const auto& [place, rounds] : rounds_by_place()) {
        size_t leaks = 0, bytes = 0;
        for (size_t i = 0; i + 2 < rounds.size(); ++i) {
            const size_t lost = bytes_lost(rounds[i], rounds[i + 2]);
            if (lost > 0) ++leaks;
            bytes += lost;
        }
        if (leaks < fewest_leaks || !is_first("leak", place)) continue;
        report(
            {"leak",
             "memory is allocated again and again, and never freed",
             place,
             text("this runs between launches %zu times, and leaves at least %zu bytes behind", rounds.size(),
                  bytes),
             {},
             "A longer run fills the GPU. Allocate once, before the loop, or call cudaFree in each turn."});
    }
}

}  // namespace cuda_host::watched
