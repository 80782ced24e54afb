#pragma once

#include <cuda_runtime_api.h>

namespace cuda_host {

// A kernel's fault if there is one, else whether the stream exists.
cudaError_t check_stream(cudaStream_t stream);

// The same for a call that puts work into the stream, of which nothing is left to do here.
cudaError_t take_step(cudaStream_t stream);

}  // namespace cuda_host
