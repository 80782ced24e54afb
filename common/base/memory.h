// How much host memory a run may take. Sizes are doubles, since a product of two sizes can pass 2^64.
#pragma once

#include <string>

namespace lab {

struct MemoryRoom {
    double bytes;
    std::string bound_by;  // "this machine", "the job's memory limit (--mem)", ...
};

// The tightest of the machine's free memory, the control groups' limits, Slurm's --mem and `ulimit -v`.
// `root` stands before /proc and /sys, for tests.
MemoryRoom host_memory_room(const std::string& root = "");

// "1.5 GB", in powers of 1000.
std::string format_bytes(double bytes);

}  // namespace lab
