#include "common/device/faults.h"

#include <cuda_runtime.h>

#include "common/base/errors.h"

namespace lab::device {

std::string version_text(int version) { return text(version / 1000, '.', version % 1000 / 10); }

std::string cure_for_code(int error) {
    switch (error) {
        case cudaErrorNoKernelImageForDevice:
        case cudaErrorInvalidDeviceFunction:
            return "this build has no code for this GPU: rebuild with `make ARCH=NN`, NN being its compute "
                   "capability (cards before sm_75 need CUDA 12 or older)";
        case cudaErrorUnsupportedPtxVersion:
            return "the driver is too old to compile this build's PTX: rebuild with `make ARCH=NN`, NN being "
                   "the GPU's compute capability, or with an older CUDA module";
        case cudaErrorMemoryAllocation:
            return "use a smaller size, or ask for a larger GPU; nvidia-smi shows what else holds its memory";
        case cudaErrorDevicesUnavailable:
            return "another process has the GPU to itself: wait for it, or ask Slurm for a GPU with --gres";
        case cudaErrorSystemDriverMismatch:
            return "the driver's library and kernel module differ in version: the node needs a restart";
        case cudaErrorCompatNotSupportedOnDevice:
            return "a forward-compatibility driver was loaded, which this GPU cannot use: take CUDA's "
                   "`compat` directory out of LD_LIBRARY_PATH, or restart after a driver update";
        case cudaErrorSystemNotReady:
            return "a driver daemon, such as nvidia-fabricmanager, is not running: tell the administrators";
        case cudaErrorLaunchTimeout:
            return "a GPU that drives a display ends long kernels: use a larger grid or a smaller size";
        case cudaErrorStubLibrary:
            return "the CUDA stub library was loaded in place of the driver: take the `stubs` directory out "
                   "of LD_LIBRARY_PATH";
        case cudaErrorLaunchOutOfResources:
            return "the block is too large for this kernel: try a smaller --block";
        case cudaErrorIllegalAddress: return "`make sanitize` finds the line that left its array";
        default: return "";
    }
}

Diagnosis diagnose(const StartFailure& failure) {
    const bool no_driver = failure.error == cudaErrorInsufficientDriver && failure.driver_version == 0;
    if (no_driver || (failure.error == cudaErrorStubLibrary && !failure.has_device_files)) {
        return {false, "this machine has no NVIDIA driver"};
    }
    if (failure.error == cudaErrorInsufficientDriver) {
        const std::string supported = version_text(failure.driver_version);
        return {true,
                text("the NVIDIA driver supports CUDA ", supported, ", and this program was built with ",
                     version_text(failure.runtime_version), ": rebuild with CUDA ", supported,
                     " or older (`module avail cuda`), or update the driver")};
    }
    if (failure.error == cudaErrorNoDevice) {
        // The variable is shown and never parsed: it may hold numbers, GPU UUIDs or MIG UUIDs.
        if (failure.visible_devices == nullptr) return {false, "the NVIDIA driver finds no GPU"};
        return {false, text("CUDA_VISIBLE_DEVICES='", failure.visible_devices, "' names no GPU")};
    }
    const std::string cure = cure_for_code(failure.error);
    return {true, text("the GPU does not start: ", cudaGetErrorString(cudaError_t(failure.error)), "; ",
                       cure.empty() ? "check it with nvidia-smi" : cure)};
}

}  // namespace lab::device
