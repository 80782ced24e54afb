#include "common/run/stats.h"

#include <iomanip>
#include <sstream>

#include "common/base/errors.h"

namespace lab {
namespace {

template <class Number>
std::string object_json(const std::vector<std::pair<std::string, Number>>& members) {
    std::ostringstream json;
    json << std::setprecision(17) << '{';
    const char* separator = "";
    for (const auto& [key, value] : members) {
        json << separator << std::quoted(key) << ": " << value;
        separator = ", ";
    }
    return json.str() + '}';
}

std::string extent_json(Extent extent) { return text('[', extent.x, ", ", extent.y, ']'); }

}  // namespace

std::string stats_json(const std::string& program, const std::string& engine, const std::string& device,
                       const Stats& stats) {
    return text("{\"program\": ", std::quoted(program), ", \"engine\": ", std::quoted(engine),
                ", \"device\": ", std::quoted(device), ", \"size\": ", object_json(stats.size),
                ", \"grid\": ", stats.launch ? extent_json(stats.launch->grid) : "null",
                ", \"block\": ", stats.launch ? extent_json(stats.launch->block) : "null",
                ", \"seconds\": ", object_json(stats.seconds), "}\n");
}

}  // namespace lab
