// The plug-in of `cuda-labs check`. docs/check.md says what it finds, and how.
#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

Plugin* make_checker();

}  // namespace cuda_host::watched
