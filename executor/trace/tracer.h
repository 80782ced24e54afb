#pragma once

#include "executor/watch/plugin.h"

namespace cuda_host::watched {

// Null unless CUDA_LABS_TRACE holds a question.
Plugin* make_tracer();

}  // namespace cuda_host::watched
