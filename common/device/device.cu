#include "common/device/device.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "common/base/errors.h"
#include "common/device/cuda_helpers.h"
#include "common/device/faults.h"

namespace lab::device {
namespace {

bool pretending = false;

int attribute(cudaDeviceAttr which) {
    int value = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&value, which, 0));
    return value;
}

}  // namespace

#ifdef CUDA_LABS_HOST
bool is_host_build() { return true; }
std::string build_description() { return "the host executor"; }
#else
bool is_host_build() { return false; }
std::string build_description() { return text("CUDA ", version_text(CUDART_VERSION), " for " BUILT_FOR); }
#endif

std::optional<std::string> why_absent() {
    if (is_host_build()) return "this program was built for the CPU alone";
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    if (error == cudaSuccess && count > 0) return std::nullopt;

    StartFailure failure{error == cudaSuccess ? cudaErrorNoDevice : error, 0, CUDART_VERSION,
                         access("/dev/nvidiactl", F_OK) == 0, std::getenv("CUDA_VISIBLE_DEVICES")};
    if (cudaDriverGetVersion(&failure.driver_version) != cudaSuccess) failure.driver_version = 0;
    const Diagnosis diagnosis = diagnose(failure);
    if (diagnosis.gpu_is_present) throw RunError(diagnosis.explanation);
    return diagnosis.explanation;
}

void create_context() { cudaFree(nullptr); }

std::string name() {
    cudaDeviceProp properties{};
    CUDA_CHECK(cudaGetDeviceProperties(&properties, 0));
    return properties.name;
}

int multiprocessors() {
    return pretending ? PretendSlice::multiprocessors : attribute(cudaDevAttrMultiProcessorCount);
}

int compute_capability() {
    return 10 * attribute(cudaDevAttrComputeCapabilityMajor) + attribute(cudaDevAttrComputeCapabilityMinor);
}

size_t shared_memory_per_block() {
    // Cards before sm_70 have nothing to opt in to, and may report 0.
    const size_t bytes = std::max(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin),
                                  attribute(cudaDevAttrMaxSharedMemoryPerBlock));
    return pretending ? std::min(bytes, PretendSlice::shared_bytes) : bytes;
}

size_t free_memory() {
    size_t free_bytes = 0, total_bytes = 0;
    CUDA_CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    return pretending ? std::min(free_bytes, PretendSlice::free_bytes) : free_bytes;
}

PretendSlice::PretendSlice() { pretending = true; }
PretendSlice::~PretendSlice() { pretending = false; }

void check_last_error() { cuda_check(cudaGetLastError(), "a CUDA call"); }

std::string cure_for(const std::exception& error) {
    const auto* cuda_error = dynamic_cast<const CudaError*>(&error);
    return cuda_error == nullptr ? "" : cure_for_code(cuda_error->code);
}

}  // namespace lab::device
