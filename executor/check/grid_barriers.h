// What grid.sync() adds to the checker: its two mistakes, and shared memory that outlasts it.
#pragma once

#include "executor/check/shadow.h"

namespace cuda_host::watched {

// Each stretch of a block between two grid.sync() counts as a new block, whose shared memory would be
// unwritten. These three carry over what the block has written of it.
void note_written_shared();
void recall_written_shared();
void forget_written_shared();

void report_plain_launch();
void report_absent_block();

}  // namespace cuda_host::watched
