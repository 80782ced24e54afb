// The mistakes that the checker writes into the log. scripts/cuda_labs/watched/findings.py groups and ranks
// them.
#pragma once

#include "executor/check/debugger.h"
#include "executor/watch/log.h"

namespace cuda_host::watched {

struct Note {
    Place place;
    std::string text;
};

// What the reader of the log needs to know of a finding, as bits. findings.py has the same list.
enum Fact : unsigned {
    in_one_block = 1,    // of a race: both threads
    in_lockstep = 2,     // of a race: it is harmless if a warp runs in step
    other_reads = 4,     // of a race: the access of the first note
    other_writes = 8,    // likewise
    all_unwritten = 16,  // of an output
    by_host = 32,        // the kernel that it names did not make the mistake
    hides_order = 64,    // of a host's branch: the GPU's may be what orders the threads
    may_be_right = 128,  // it is only a warning, whatever its kind
    at_caller = 256,     // it stands where its call stack parts from that of the first note
};

struct Finding {
    const char* kind;
    std::string title;
    Place place;
    std::string what;
    std::vector<Note> notes;
    std::string advice;
    std::string cause = {};  // findings of one kind with the same cause are one mistake
    unsigned facts = 0;
    Place unless = 0;     // the finding is void if this place is ever excused
    unsigned kernel = 0;  // its number in the log, if it is not the running one
    Culprit culprit = running_culprit();
};

// Counts a mistake, and says whether it is the first with this key. The caller then reports it.
bool is_first(const char* kind, uintptr_t one, uintptr_t other = 0);
void report(const Finding& finding);
void withdraw(const char* kind, uintptr_t one);  // the finding with this key
void excuse(Place place);
void write_counts();

}  // namespace cuda_host::watched
