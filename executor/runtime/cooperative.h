// Cooperative launches, whose blocks can all wait for each other.
#pragma once

#include "executor/runtime/scheduler.h"

namespace cuda_host {

void run_cooperatively(Grid& grid);

// For thread 0 of a block, between two of its barriers. False if another block has ended and will not come.
bool wait_for_grid();

// These end the launch.
void require_cooperative_launch();
[[noreturn]] void stop_for_absent_block();

}  // namespace cuda_host
