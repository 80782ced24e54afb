#include "common/base/memory.h"

#include <sys/resource.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

namespace lab {
namespace {

constexpr double kibibyte = 1024, mebibyte = 1024 * 1024;

// The number after `key` at the start of a line, or the first number of the file if `key` is empty.
std::optional<double> number_in(const std::string& path, const std::string& key = "") {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        double number = 0;
        if (line.rfind(key, 0) == 0 && std::istringstream(line.substr(key.size())) >> number) return number;
    }
    return std::nullopt;
}

std::optional<double> number_in_variable(const char* name) {
    const char* value = std::getenv(name);
    const double number = value == nullptr ? 0 : std::strtod(value, nullptr);
    return number > 0 ? std::optional(number) : std::nullopt;  // to Slurm, 0 means no limit
}

// A group's limit holds for all below it, and Slurm sets it on the job, some levels above the process.
// Only anonymous memory counts as used, because the page cache gives way.
double control_group_room(const std::string& root) {
    double room = HUGE_VAL;
    std::ifstream groups(root + "/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        const bool unified = line.rfind("0::", 0) == 0;
        if (!unified && line.find(":memory:") == std::string::npos) continue;
        const std::string mount = root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory");
        std::string group = mount + line.substr(line.find(':', line.find(':') + 1) + 1);
        for (; group.size() >= mount.size(); group.resize(group.rfind('/'))) {
            const auto limit = number_in(group + (unified ? "/memory.max" : "/memory.limit_in_bytes"));
            const auto used = number_in(group + "/memory.stat", unified ? "anon " : "total_rss ");
            if (limit) room = std::fmin(room, *limit - used.value_or(0));
        }
    }
    return room;
}

double slurm_room() {
    if (const auto per_node = number_in_variable("SLURM_MEM_PER_NODE")) return *per_node * mebibyte;
    const auto per_cpu = number_in_variable("SLURM_MEM_PER_CPU"),
               cpus = number_in_variable("SLURM_CPUS_ON_NODE");
    return per_cpu && cpus ? *per_cpu * *cpus * mebibyte : HUGE_VAL;
}

double address_space_room(const std::string& root) {
    rlimit limit{};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return HUGE_VAL;
    return double(limit.rlim_cur) - number_in(root + "/proc/self/status", "VmSize:").value_or(0) * kibibyte;
}

}  // namespace

MemoryRoom host_memory_room(const std::string& root) {
    const MemoryRoom bounds[] = {
        {number_in(root + "/proc/meminfo", "MemAvailable:").value_or(HUGE_VAL) * kibibyte, "this machine"},
        {std::fmin(control_group_room(root), slurm_room()), "the job's memory limit (--mem)"},
        {address_space_room(root), "the limit set by `ulimit -v`"},
    };
    MemoryRoom tightest = bounds[0];
    for (const MemoryRoom& bound : bounds) {
        if (bound.bytes < tightest.bytes) tightest = {std::fmax(bound.bytes, 0), bound.bound_by};
    }
    return tightest;
}

std::string format_bytes(double bytes) {
    const char* const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < std::size(units); unit++) bytes /= 1000;
    char formatted[64];
    std::snprintf(formatted, sizeof formatted, "%.*f %s", unit == 0 ? 0 : 1, bytes, units[unit]);
    return formatted;
}

}  // namespace lab
