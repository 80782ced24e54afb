// The plug-in that graders use.
#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// Null unless CUDA_LABS_RECORD asks for one.
Plugin* make_recorder();

}  // namespace cuda_host::watched
