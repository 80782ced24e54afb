// Decides where the kernels run.
#pragma once

namespace lab::device {

enum class Choice { automatic, gpu, cpu };

// Returns if this executable is the one to run the kernels. If they are to run on the CPU and this is the
// GPU build, NAME.cpu takes over the process with the same `argv`: so call it before any file is opened.
void select(Choice choice, char* const* argv);

}  // namespace lab::device
