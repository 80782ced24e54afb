// Finding how to launch a kernel of which only the address is given.
#include <map>
#include <mutex>
#include <utility>

#include <cuda_host/addresses.h>

#include "executor/runtime/errors.h"

namespace cuda_host {
namespace {

struct Launchers {
    std::mutex mutex;
    std::map<const void*, Launcher> of_kernel;
};

Launcher& launcher_of(const void* kernel) {
    auto& launchers = immortal<Launchers>();
    const std::lock_guard<std::mutex> lock(launchers.mutex);
    return launchers.of_kernel[kernel];
}

}  // namespace

void remember_launcher(const void* kernel, Launcher launcher) {
    Launcher& known = launcher_of(kernel);
    if (!known) known = launcher;
}

cudaError_t launch_by_address(const char* name, const void* kernel, const Shape& shape, void** arguments) {
    if (!kernel) return fail(cudaErrorInvalidDeviceFunction);
    const Launcher launcher = launcher_of(kernel);
    if (!launcher)
        return lack("it launches a kernel that was not cast to void* in a .cu file with such a launch");
    const cudaError_t earlier = cudaGetLastError();
    launcher(name, kernel, shape, arguments);
    const cudaError_t error = cudaPeekAtLastError();
    if (error == cudaSuccess) fail(earlier);
    return error;
}

}  // namespace cuda_host
