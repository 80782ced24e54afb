// The JSON object that --stats writes.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "common/device/launch.h"

namespace lab {

struct Stats {
    std::vector<std::pair<std::string, long long>> size;
    std::optional<Launch> launch;                         // of the main kernel
    std::vector<std::pair<std::string, double>> seconds;  // "compute" at least; Run adds "total"
};

std::string stats_json(const std::string& program, const std::string& engine, const std::string& device,
                       const Stats& stats);

}  // namespace lab
