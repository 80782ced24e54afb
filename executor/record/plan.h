// What a grader asks of a recorded run. scripts/cuda_labs/watched/recording.py writes it, a wish a line.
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
    // Of a launch with more threads than this, only a few blocks are checked, or are run at all.
    uint64_t most_checked = UINT64_MAX, most_run = UINT64_MAX;
    uint64_t most_fetches = UINT64_MAX;  // the run ends at so many copies to the host in a row
    unsigned grid_side = 0;              // if not 0, every grid is cut down to this in x and y
    size_t piece_bytes = 0;              // if not 0, an allocation is recorded as buffers of this size
    std::vector<Trial> trials;
};

inline Plan read_plan(const std::string& folder) {
    Plan plan;
    FILE* file = fopen((folder + "/plan").c_str(), "r");
    if (!file) return plan;
    char word[16];
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the grader has written the numbers
    for (unsigned long long one = 0, two = 0; fscanf(file, "%15s %llu %llu", word, &one, &two) == 3;) {
        const std::string wish = word;
        if (wish == "skip") plan.skips_launches = true;
        if (wish == "typed") plan.ends_with_stdin = true;
        if (wish == "check") plan.most_checked = one;
        if (wish == "run") plan.most_run = one;
        if (wish == "fetches") plan.most_fetches = one;
        if (wish == "grid") plan.grid_side = unsigned(one);
        if (wish == "piece") plan.piece_bytes = one;
        if (wish == "trial") plan.trials.push_back({unsigned(one), unsigned(two), {}});
        if (wish == "buffer" || wish == "argument") {
            plan.trials.back().changes.push_back(
                {wish == "buffer", unsigned(one), folder + "/data-" + std::to_string(two)});
        }
    }
    fclose(file);
    return plan;
}

}  // namespace cuda_host::watched
