// What a watched program writes for `cuda-labs check`, which turns addresses into lines, groups and ranks.
// Each record is written at once, as a line of fields between tabs, so it outlives any end of the program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "executor/runtime/support.h"

namespace cuda_host::watched {

// Opens the log. A program that was started by hand becomes `cuda-labs check PROGRAM` here.
void open_log(char** arguments);
void write_record(const std::vector<std::string>& fields);

// A call stack, by its number in the log. 0 is nowhere.
using Place = unsigned;
Place here(const void* faulting_instruction = nullptr);
// Stands for FILE:LINE in a finding's text.
inline std::string at(Place place) { return text("{@%u}", place); }
// An address in the executable as addr2line wants it, or nothing.
std::string in_file(const void* address);

// Findings are ranked by the launch or copy at which they appear.
struct Moment {
    uint64_t operation = 0;
    unsigned kernel = 0;
};
inline Moment moment;

// Tells the plug-ins, and so has them write what they have kept.
void end_run();

// Ends a run that cannot go on without a GPU.
[[noreturn]] void needs_gpu(const std::string& why);

}  // namespace cuda_host::watched
