// The launches that name a kernel by its address, and take an array of pointers to its arguments.
#pragma once

#include "../cuda_runtime_api.h"
#include "launch.h"

namespace cuda_host {

using Launcher = void (*)(const char* name, const void* kernel, const Shape& shape, void** arguments);
void remember_launcher(const void* kernel, Launcher launcher);
cudaError_t launch_by_address(const char* name, const void* kernel, const Shape& shape, void** arguments);

template <class... Parameters, size_t... Places>
void launch_with(const char* name, void (*function)(Parameters...), const Shape& shape, void** arguments,
                 std::index_sequence<Places...>) {
    auto configured = kernel(
        name, [=](auto) { return function; }, function)(shape.grid, shape.block);
    configured.it.shape = shape;
    configured(*static_cast<std::decay_t<Parameters>*>(arguments[Places])...);
    (void)arguments;  // there may be none
}

// A void* has lost the types of a kernel's parameters. So compile/addresses.awk sends each cast to void*
// through this class, which keeps them.
struct Address {
    template <class... Parameters>
    Address(void (*function)(Parameters...)) : value((void*)function) {
        remember_launcher(value,
                          [](const char* name, const void* kernel, const Shape& shape, void** arguments) {
                              launch_with(name, (void (*)(Parameters...))kernel, shape, arguments,
                                          std::index_sequence_for<Parameters...>());
                          });
    }
    template <class Other>
    constexpr Address(Other other) : value((void*)other) {}
    constexpr operator void*() const { return value; }

    void* value;
};

// The same script adds the kernel's name.
struct Named {
    const char* name;
    Address address;

    template <class Pointer>
    Named(Pointer pointer) : name("a kernel"), address(pointer) {}
    Named(const char* spelling, Address kernel) : name(spelling), address(kernel) {}
};

}  // namespace cuda_host

inline cudaError_t cudaLaunchKernel(cuda_host::Named kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes = 0, cudaStream_t stream = nullptr) {
    return cuda_host::launch_by_address(kernel.name, kernel.address, {grid, block, shared_bytes, stream},
                                        arguments);
}

inline cudaError_t cudaLaunchCooperativeKernel(cuda_host::Named kernel, dim3 grid, dim3 block,
                                               void** arguments, size_t shared_bytes = 0,
                                               cudaStream_t stream = nullptr) {
    return cuda_host::launch_by_address(kernel.name, kernel.address,
                                        {grid, block, shared_bytes, stream, cuda_host::Shape::cooperative},
                                        arguments);
}
