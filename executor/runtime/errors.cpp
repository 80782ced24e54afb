#include "executor/runtime/errors.h"

#include <atomic>

using namespace cuda_host;

namespace {

__thread cudaError_t last_error = cudaSuccess;
std::atomic<cudaError_t> kernel_fault{cudaSuccess};

}  // namespace

namespace cuda_host {

cudaError_t fail(cudaError_t error) { return last_error = error; }

cudaError_t refuse(cudaError_t error, const Refusal& refusal) {
    tell(&Observer::refused, refusal);
    return fail(error);
}

cudaError_t lack(const char* what) {
    tell(&Observer::lacking, what);
    fprintf(stderr, "host executor: the program needs a real GPU: %s\n", what);
    return fail(cudaErrorNotSupported);
}

void set_fault(cudaError_t error) { kernel_fault = fail(error); }

cudaError_t fault() {
    const cudaError_t error = kernel_fault;
    return error == cudaSuccess ? error : fail(error);
}

}  // namespace cuda_host

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
    const cudaError_t error = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return error;
}

const char* cudaGetErrorName(cudaError_t error) {
#define NAME_IF_IT_IS(name, number, text) \
    if (error == (name)) return #name;
    CUDA_HOST_ERRORS(NAME_IF_IT_IS)
    return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
#define TEXT_IF_IT_IS(name, number, text) \
    if (error == (name)) return text;
    CUDA_HOST_ERRORS(TEXT_IF_IT_IS)
    return "unrecognized error code";
}
