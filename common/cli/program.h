// The one main: it answers --help and --version, and turns every exception into a message and an exit status.
#pragma once

#include <functional>

#include "common/cli/command_line.h"

namespace lab {

// Returns 0 when `body` returns, 2 when the command line is wrong, and 1 on any other failure.
int run_program(int argc, char* const* argv, const Program& program,
                const std::function<void(const CommandLine&)>& body);

}  // namespace lab
