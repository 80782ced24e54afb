#pragma once

#include <cuda_runtime_api.h>

namespace cuda_host {

// A kernel's fault if there is one, else whether the stream exists.
cudaError_t check_stream(cudaStream_t stream);

}  // namespace cuda_host
