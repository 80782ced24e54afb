// What the device says of itself and of kernels.
#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "executor/runtime/errors.h"
#include "executor/runtime/limits.h"
#include "executor/runtime/memory.h"
#include "executor/runtime/variables.h"

using namespace cuda_host;

namespace {

// Few, so that kernels which size their grids by it stay cheap; and the same on every machine.
constexpr int multiprocessors = 4;

// By cudaLimit. They limit nothing here.
std::atomic<size_t> set_limits[] = {1 << 10, 1 << 20, 8 << 20};

struct SharedLimits {
    std::mutex mutex;
    std::map<const void*, size_t> of_kernel;
    std::optional<size_t> highest;
};

cudaDeviceProp describe_device() {
    cudaDeviceProp p{};
    std::copy_n("cpu", 4, p.name);
    p.totalGlobalMem = machine_memory();
    p.totalConstMem = 64 << 10;
    p.memPitch = 2147483647;
    p.textureAlignment = p.surfaceAlignment = 512;
    p.sharedMemPerBlock = default_shared_bytes;
    p.sharedMemPerBlockOptin = max_shared_bytes;
    p.sharedMemPerMultiprocessor = max_shared_bytes + 1024;
    p.major = 8;
    p.multiProcessorCount = multiprocessors;
    p.warpSize = 32;
    p.regsPerBlock = p.regsPerMultiprocessor = 65536;
    p.maxThreadsPerBlock = max_block_threads;
    std::copy_n(std::initializer_list<unsigned>{max_block.x, max_block.y, max_block.z}.begin(), 3,
                p.maxThreadsDim);
    std::copy_n(std::initializer_list<unsigned>{max_grid.x, max_grid.y, max_grid.z}.begin(), 3,
                p.maxGridSize);
    p.maxThreadsPerMultiProcessor = 2048;
    p.maxBlocksPerMultiProcessor = 32;
    // Nominal figures, since programs divide by them.
    p.clockRate = p.memoryClockRate = 1000000;
    p.memoryBusWidth = 64;
    p.l2CacheSize = 1 << 20;
    p.deviceOverlap = p.asyncEngineCount = p.concurrentKernels = p.cooperativeLaunch = 1;
    p.canMapHostMemory = p.unifiedAddressing = p.managedMemory = p.concurrentManagedAccess = 1;
    return p;
}

const cudaDeviceProp& properties() {
    static const cudaDeviceProp device = describe_device();
    return device;
}

template <class T, class Value>
cudaError_t answer(T* out, const Value& value) {
    if (!out) return fail(cudaErrorInvalidValue);
    *out = T(value);
    return cudaSuccess;
}

}  // namespace

namespace cuda_host {

std::optional<size_t> opted_in_shared(const void* kernel) {
    auto& limits = immortal<SharedLimits>();
    const std::lock_guard<std::mutex> lock(limits.mutex);
    if (!kernel) return limits.highest;
    const auto found = limits.of_kernel.find(kernel);
    return found == limits.of_kernel.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace cuda_host

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return device == 0 ? fault() : fail(cudaErrorInvalidDevice); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return answer(device, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }

// These tune hardware that is not there.
cudaError_t cudaSetDeviceFlags(unsigned) { return fault(); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return fault(); }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return fault(); }
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, int) { return fault(); }

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    if (size_t(limit) >= std::size(set_limits)) return fail(cudaErrorInvalidValue);
    set_limits[limit] = value;
    return fault();
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
    if (size_t(limit) >= std::size(set_limits)) return fail(cudaErrorInvalidValue);
    return answer(value, set_limits[limit].load());
}

// A process whose kernel has faulted does not get its GPU back.
cudaError_t cudaDeviceReset() {
    free_all_memory();
    restore_variables();
    if (fault() != cudaSuccess) set_fault(cudaErrorDevicesUnavailable);
    return fail(cudaSuccess);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* out, int device) {
    return device == 0 ? answer(out, properties()) : fail(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return device == 0 && peer == 0 ? answer(can, 0) : fail(cudaErrorInvalidDevice);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    if (device != 0) return fail(cudaErrorInvalidDevice);
#define ANSWER_IF_IT_IS(name, number, field) \
    if (attribute == (name)) return answer(value, properties().field);
    CUDA_HOST_ATTRIBUTES(ANSWER_IF_IT_IS)
    return fail(cudaErrorInvalidValue);
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
    if (!kernel) return fail(cudaErrorInvalidDeviceFunction);
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return fault();
    if (value < 0 || size_t(value) > max_shared_bytes) {
        return refuse(cudaErrorInvalidValue,
                      {"cudaFuncSetAttribute",
                       text("it asks for %d bytes of shared memory, and an A100 has %zu for a block", value,
                            max_shared_bytes),
                       "Use smaller tiles."});
    }
    auto& limits = immortal<SharedLimits>();
    const std::lock_guard<std::mutex> lock(limits.mutex);
    limits.of_kernel[kernel] = value;
    limits.highest = std::max<size_t>(limits.highest.value_or(default_shared_bytes), value);
    return fault();
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* out, const void* kernel) {
    if (!kernel) return fail(cudaErrorInvalidDeviceFunction);
    cudaFuncAttributes attributes{};
    attributes.maxThreadsPerBlock = max_block_threads;
    attributes.numRegs = 32;
    attributes.ptxVersion = attributes.binaryVersion = 10 * properties().major;
    attributes.maxDynamicSharedSizeBytes = int(shared_limit(kernel));
    return answer(out, attributes);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads,
                                                          size_t shared_bytes) {
    if (threads <= 0) return fail(cudaErrorInvalidValue);
    if (threads > max_block_threads || shared_bytes > shared_limit(kernel)) return answer(blocks, 0);
    const cudaDeviceProp& p = properties();
    const int by_threads = p.maxThreadsPerMultiProcessor / ((threads + 31) / 32 * 32);
    const int by_shared = int(p.sharedMemPerMultiprocessor / (shared_bytes + 1024));
    return answer(blocks, std::min({p.maxBlocksPerMultiProcessor, by_threads, by_shared}));
}
