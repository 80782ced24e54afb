// What a grader asks of a recorded run. scripts/cuda_labs/watched/plan.py writes it.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace cuda_host::watched {

// Launches `first` to `last`, run by a forked copy of the program on the grader's data.
struct Trial {
    // The bytes of a file, for a buffer (over and over, until it is full) or for an argument of `first`.
    struct Change {
        bool is_buffer;
        unsigned number;
        std::string file;
    };
    unsigned first, last;
    std::vector<Change> changes;
};

struct Plan {
    bool skips_launches = false;
    bool ends_with_stdin = false;
    bool is_quiet = false;  // stdout is thrown away
    // Of a launch with more threads than this, only a few blocks are checked, or are run at all.
    uint64_t most_checked = UINT64_MAX, most_run = UINT64_MAX;
    uint64_t most_fetches = UINT64_MAX;  // the run ends at so many copies to the host in a row
    // Or it ends when, after this launch, so many bytes have been copied to the host.
    uint64_t last_launch = UINT64_MAX, enough_bytes = 0;
    unsigned grid_side = 0;  // if not 0, every grid gets this side in x and y
    size_t piece_bytes = 0;  // if not 0, an allocation is recorded as buffers of this size
    std::vector<Trial> trials;
};

inline Plan read_plan(const std::string& folder) {
    Plan plan;
    FILE* file = fopen((folder + "/plan").c_str(), "r");
    if (!file) return plan;
    char word[16];
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the grader has written the numbers
    for (unsigned long long one = 0, two = 0; fscanf(file, "%15s %llu %llu", word, &one, &two) == 3;) {
        const std::string name = word;
        if (name == "skip") plan.skips_launches = true;
        if (name == "typed") plan.ends_with_stdin = true;
        if (name == "quiet") plan.is_quiet = true;
        if (name == "check") plan.most_checked = one;
        if (name == "run") plan.most_run = one;
        if (name == "fetches") plan.most_fetches = one;
        if (name == "enough") plan.last_launch = one, plan.enough_bytes = two;
        if (name == "grid") plan.grid_side = unsigned(one);
        if (name == "piece") plan.piece_bytes = one;
        if (name == "trial") plan.trials.push_back({unsigned(one), unsigned(two), {}});
        if (name == "buffer" || name == "argument") {
            plan.trials.back().changes.push_back(
                {name == "buffer", unsigned(one), folder + "/data-" + std::to_string(two)});
        }
    }
    fclose(file);
    return plan;
}

}  // namespace cuda_host::watched
