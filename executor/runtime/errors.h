// The errors that a program gets back.
#pragma once

#include <cuda_runtime_api.h>

#include "executor/runtime/observer.h"

namespace cuda_host {

// Keeps an error for this host thread's cudaGetLastError, and returns it.
cudaError_t fail(cudaError_t error);

// The same for a call that is a mistake in the program: the observers are told why.
cudaError_t refuse(cudaError_t error, const Refusal& refusal);

// The same for a right call that the executor cannot make. `what` reads like "it launches ...".
cudaError_t lack(const char* what);

// As on a GPU, a kernel's fault is the answer to every later call, and so becomes the last error anew.
void set_fault(cudaError_t error);
cudaError_t fault();

}  // namespace cuda_host
