// The runtime API's types and constants, with CUDA's numbers.
#pragma once

#include <stddef.h>

#include "vector_types.h"

#define __DRIVER_TYPES_H__  // NOLINT(bugprone-reserved-identifier)
#define CUDART_VERSION 12000

#define CUDA_HOST_ERRORS(X)                                                                                  \
    X(cudaSuccess, 0, "no error")                                                                            \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                                          \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                                         \
    X(cudaErrorInitializationError, 3, "initialization error")                                               \
    X(cudaErrorCudartUnloading, 4, "driver shutting down")                                                   \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                                    \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                                              \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                                   \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                                           \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                              \
    X(cudaErrorStubLibrary, 34, "CUDA driver is a stub library")                                             \
    X(cudaErrorInsufficientDriver, 35, "CUDA driver version is insufficient for CUDA runtime version")       \
    X(cudaErrorDevicesUnavailable, 46, "CUDA-capable device(s) is/are busy or unavailable")                  \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                                         \
    X(cudaErrorNoDevice, 100, "no CUDA-capable device is detected")                                          \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                                                 \
    X(cudaErrorNoKernelImageForDevice, 209, "no kernel image is available for execution on the device")      \
    X(cudaErrorUnsupportedPtxVersion, 222, "the provided PTX was compiled with an unsupported toolchain.")   \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                                        \
    X(cudaErrorNotReady, 600, "device not ready")                                                            \
    X(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                              \
    X(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                         \
    X(cudaErrorLaunchTimeout, 702, "the launch timed out and was terminated")                                \
    X(cudaErrorAssert, 710, "device-side assert triggered")                                                  \
    X(cudaErrorHostMemoryAlreadyRegistered, 712,                                                             \
      "part or all of the requested memory range is already mapped")                                         \
    X(cudaErrorHostMemoryNotRegistered, 713, "pointer does not correspond to a registered memory region")    \
    X(cudaErrorIllegalInstruction, 715, "an illegal instruction was encountered")                            \
    X(cudaErrorMisalignedAddress, 716, "misaligned address")                                                 \
    X(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                             \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                      \
    X(cudaErrorNotSupported, 801, "operation not supported")                                                 \
    X(cudaErrorSystemNotReady, 802, "system not yet initialized")                                            \
    X(cudaErrorSystemDriverMismatch, 803, "system has unsupported display driver / cuda driver combination") \
    X(cudaErrorCompatNotSupportedOnDevice, 804, "forward compatibility was attempted on non supported HW")   \
    X(cudaErrorUnknown, 999, "unknown error")

#define CUDA_HOST_ENUMERATOR(name, number, text) name = (number),
enum cudaError { CUDA_HOST_ERRORS(CUDA_HOST_ENUMERATOR) };
typedef enum cudaError cudaError_t;

typedef struct CUstream_st* cudaStream_t;
typedef struct CUevent_st* cudaEvent_t;
typedef void (*cudaHostFn_t)(void*);
typedef void (*cudaStreamCallback_t)(cudaStream_t, cudaError_t, void*);
#define CUDART_CB
#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaMemoryType {
    cudaMemoryTypeUnregistered,
    cudaMemoryTypeHost,
    cudaMemoryTypeDevice,
    cudaMemoryTypeManaged
};

constexpr unsigned cudaStreamDefault = 0, cudaStreamNonBlocking = 1;
constexpr unsigned cudaEventDefault = 0, cudaEventBlockingSync = 1, cudaEventDisableTiming = 2;
constexpr unsigned cudaHostAllocDefault = 0, cudaHostAllocPortable = 1, cudaHostAllocMapped = 2,
                   cudaHostAllocWriteCombined = 4;
constexpr unsigned cudaHostRegisterDefault = 0, cudaHostRegisterPortable = 1, cudaHostRegisterMapped = 2,
                   cudaHostRegisterReadOnly = 8;
constexpr unsigned cudaMemAttachGlobal = 1, cudaMemAttachHost = 2, cudaMemAttachSingle = 4;
constexpr unsigned cudaDeviceScheduleAuto = 0, cudaDeviceScheduleSpin = 1, cudaDeviceScheduleYield = 2,
                   cudaDeviceScheduleBlockingSync = 4, cudaDeviceBlockingSync = 4, cudaDeviceMapHost = 8;
constexpr int cudaCpuDeviceId = -1;

enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
};
enum cudaSharedCarveout {
    cudaSharedmemCarveoutDefault = -1,
    cudaSharedmemCarveoutMaxL1 = 0,
    cudaSharedmemCarveoutMaxShared = 100
};
enum cudaFuncCache {
    cudaFuncCachePreferNone,
    cudaFuncCachePreferShared,
    cudaFuncCachePreferL1,
    cudaFuncCachePreferEqual
};
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize };
enum cudaSharedMemConfig {
    cudaSharedMemBankSizeDefault,
    cudaSharedMemBankSizeFourByte,
    cudaSharedMemBankSizeEightByte
};
enum cudaComputeMode {
    cudaComputeModeDefault,
    cudaComputeModeExclusive,
    cudaComputeModeProhibited,
    cudaComputeModeExclusiveProcess
};

enum cudaMemoryAdvise {
    cudaMemAdviseSetReadMostly = 1,
    cudaMemAdviseUnsetReadMostly,
    cudaMemAdviseSetPreferredLocation,
    cudaMemAdviseUnsetPreferredLocation,
    cudaMemAdviseSetAccessedBy,
    cudaMemAdviseUnsetAccessedBy
};
enum cudaMemLocationType { cudaMemLocationTypeInvalid, cudaMemLocationTypeDevice, cudaMemLocationTypeHost };
struct cudaMemLocation {
    cudaMemLocationType type;
    int id;
};

// Each attribute, with its number and its field of cudaDeviceProp.
#define CUDA_HOST_ATTRIBUTES(X)                                                    \
    X(cudaDevAttrMaxThreadsPerBlock, 1, maxThreadsPerBlock)                        \
    X(cudaDevAttrMaxBlockDimX, 2, maxThreadsDim[0])                                \
    X(cudaDevAttrMaxBlockDimY, 3, maxThreadsDim[1])                                \
    X(cudaDevAttrMaxBlockDimZ, 4, maxThreadsDim[2])                                \
    X(cudaDevAttrMaxGridDimX, 5, maxGridSize[0])                                   \
    X(cudaDevAttrMaxGridDimY, 6, maxGridSize[1])                                   \
    X(cudaDevAttrMaxGridDimZ, 7, maxGridSize[2])                                   \
    X(cudaDevAttrMaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                    \
    X(cudaDevAttrTotalConstantMemory, 9, totalConstMem)                            \
    X(cudaDevAttrWarpSize, 10, warpSize)                                           \
    X(cudaDevAttrMaxPitch, 11, memPitch)                                           \
    X(cudaDevAttrMaxRegistersPerBlock, 12, regsPerBlock)                           \
    X(cudaDevAttrClockRate, 13, clockRate)                                         \
    X(cudaDevAttrTextureAlignment, 14, textureAlignment)                           \
    X(cudaDevAttrGpuOverlap, 15, deviceOverlap)                                    \
    X(cudaDevAttrMultiProcessorCount, 16, multiProcessorCount)                     \
    X(cudaDevAttrKernelExecTimeout, 17, kernelExecTimeoutEnabled)                  \
    X(cudaDevAttrIntegrated, 18, integrated)                                       \
    X(cudaDevAttrCanMapHostMemory, 19, canMapHostMemory)                           \
    X(cudaDevAttrComputeMode, 20, computeMode)                                     \
    X(cudaDevAttrConcurrentKernels, 31, concurrentKernels)                         \
    X(cudaDevAttrEccEnabled, 32, ECCEnabled)                                       \
    X(cudaDevAttrPciBusId, 33, pciBusID)                                           \
    X(cudaDevAttrPciDeviceId, 34, pciDeviceID)                                     \
    X(cudaDevAttrMemoryClockRate, 36, memoryClockRate)                             \
    X(cudaDevAttrGlobalMemoryBusWidth, 37, memoryBusWidth)                         \
    X(cudaDevAttrL2CacheSize, 38, l2CacheSize)                                     \
    X(cudaDevAttrMaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)     \
    X(cudaDevAttrAsyncEngineCount, 40, asyncEngineCount)                           \
    X(cudaDevAttrUnifiedAddressing, 41, unifiedAddressing)                         \
    X(cudaDevAttrPciDomainId, 50, pciDomainID)                                     \
    X(cudaDevAttrComputeCapabilityMajor, 75, major)                                \
    X(cudaDevAttrComputeCapabilityMinor, 76, minor)                                \
    X(cudaDevAttrMaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor) \
    X(cudaDevAttrMaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)         \
    X(cudaDevAttrManagedMemory, 83, managedMemory)                                 \
    X(cudaDevAttrHostNativeAtomicSupported, 86, hostNativeAtomicSupported)         \
    X(cudaDevAttrPageableMemoryAccess, 88, pageableMemoryAccess)                   \
    X(cudaDevAttrConcurrentManagedAccess, 89, concurrentManagedAccess)             \
    X(cudaDevAttrCooperativeLaunch, 95, cooperativeLaunch)                         \
    X(cudaDevAttrMaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)         \
    X(cudaDevAttrMaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)      \
    X(cudaDevAttrMemoryPoolsSupported, 115, memoryPoolsSupported)

enum cudaDeviceAttr { CUDA_HOST_ATTRIBUTES(CUDA_HOST_ENUMERATOR) };
#undef CUDA_HOST_ENUMERATOR

// cuRAND's header names it.
typedef enum libraryPropertyType_t { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL } libraryPropertyType;

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, surfaceAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    int major, minor, multiProcessorCount, warpSize, regsPerBlock, regsPerMultiprocessor;
    int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int clockRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int deviceOverlap, asyncEngineCount, concurrentKernels, cooperativeLaunch, kernelExecTimeoutEnabled;
    int integrated, canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
    int computeMode, ECCEnabled, pciBusID, pciDeviceID, pciDomainID;
    int tccDriver, isMultiGpuBoard, computePreemptionSupported, cooperativeMultiDeviceLaunch;
    int pageableMemoryAccess, hostNativeAtomicSupported, streamPrioritiesSupported, memoryPoolsSupported;
    int maxTexture1D, maxTexture2D[2], maxTexture3D[3], maxTexture1DLayered[2], maxTexture2DLayered[3];
};

struct cudaFuncAttributes {
    size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
    int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

struct cudaPointerAttributes {
    cudaMemoryType type;
    int device;
    void* devicePointer;
    void* hostPointer;
};
