// The memory of the device system that thrust.h describes, and copies between it and the host's.
#pragma once

#include <thrust/detail/pointer.h>
#include <thrust/detail/reference.h>
#include <thrust/mr/memory_resource.h>
#include <thrust/system/detail/bad_alloc.h>

#include <memory>

#include "thrust_algorithms.h"

THRUST_NAMESPACE_BEGIN
namespace mr {
template <class T, class Upstream>
class stateless_resource_allocator;
}
namespace detail {
template <class T, class Allocator>
class vector_base;
}

namespace system {
namespace cuda {

// ---- Allocating

inline void* allocate(size_t bytes, cudaMemoryType type) {
    void* start = nullptr;
    const cudaError_t error = type == cudaMemoryTypeManaged ? cudaMallocManaged(&start, bytes)
                              : type == cudaMemoryTypeHost  ? cudaMallocHost(&start, bytes)
                                                            : cudaMalloc(&start, bytes);
    if (error == cudaSuccess) return start;
    cudaGetLastError();
    throw system::detail::bad_alloc(cuda_category().message(error));
}

template <class Derived>
void* malloc(execution_policy<Derived>&, size_t bytes) {
    return ::cuda_host::is_on_device() ? ::malloc(bytes) : allocate(bytes, cudaMemoryTypeDevice);
}

template <class Derived, class Pointer>
void free(execution_policy<Derived>&, Pointer start) {
    if (::cuda_host::is_on_device()) return ::free(thrust::raw_pointer_cast(start));
    cudaFree(thrust::raw_pointer_cast(start));
}

template <cudaMemoryType Type, class Pointer>
struct resource final : mr::memory_resource<Pointer> {
    Pointer do_allocate(size_t bytes, size_t = 0) override { return Pointer(allocate(bytes, Type)); }
    void do_deallocate(Pointer start, size_t, size_t) override {
        Type == cudaMemoryTypeHost ? cudaFreeHost(start.get()) : cudaFree(start.get());
    }
};

template <class T>
using pointer = thrust::pointer<T, tag, tagged_reference<T, tag>>;
template <class T>
using universal_pointer = thrust::pointer<T, tag, std::add_lvalue_reference_t<T>>;
template <class T>
using universal_host_pinned_pointer = universal_pointer<T>;

using memory_resource = resource<cudaMemoryTypeDevice, pointer<void>>;
using universal_memory_resource = resource<cudaMemoryTypeManaged, universal_pointer<void>>;
using universal_host_pinned_memory_resource = resource<cudaMemoryTypeHost, universal_pointer<void>>;

template <class T>
using universal_allocator = mr::stateless_resource_allocator<T, universal_memory_resource>;
template <class T>
using universal_host_pinned_allocator =
    mr::stateless_resource_allocator<T, universal_host_pinned_memory_resource>;
template <class T, class Allocator = universal_allocator<T>>
using universal_vector = thrust::detail::vector_base<T, Allocator>;
template <class T>
using universal_host_pinned_vector = universal_vector<T, universal_host_pinned_allocator<T>>;

// ---- Copying

// The policy of a call that has one iterator on the device and one on the host.
template <cudaMemcpyKind Kind>
struct across : thrust::execution_policy<across<Kind>> {};
using upload = across<cudaMemcpyHostToDevice>;
using download = across<cudaMemcpyDeviceToHost>;

template <class From, class To>
upload select_system(const cpp::execution_policy<From>&, const execution_policy<To>&) {
    return {};
}
template <class From, class To>
download select_system(const execution_policy<From>&, const cpp::execution_policy<To>&) {
    return {};
}

// As one row of a wider pitch, by which the checker knows that nobody has forgotten a sizeof.
__attribute__((noinline)) inline void transfer(void* to, const void* from, size_t bytes) {
    throw_on_error(cudaMemcpy2D(to, bytes + 1, from, bytes + 1, bytes, 1, cudaMemcpyDefault), "a copy");
    throw_on_error(cudaStreamSynchronize(nullptr), "a copy");
}

template <class Iterator>
using ValueOf = std::decay_t<typename std::iterator_traits<Iterator>::value_type>;

template <class Derived, class Pointer>
ValueOf<Pointer> get_value(execution_policy<Derived>&, Pointer place) {
    if (::cuda_host::is_on_device()) return *thrust::raw_pointer_cast(place);
    Result<ValueOf<Pointer>> value;
    transfer(value.bytes, thrust::raw_pointer_cast(place), sizeof value.bytes);
    return value.take();
}

template <class Derived, class To, class From>
void assign_value(execution_policy<Derived>& policy, To to, From from) {
    if (::cuda_host::is_on_device())
        return void(*thrust::raw_pointer_cast(to) = *thrust::raw_pointer_cast(from));
    const ValueOf<To> value = cuda::get_value(policy, from);
    transfer(thrust::raw_pointer_cast(to), &value, sizeof value);
}

template <cudaMemcpyKind Kind, class To, class From>
void assign_value(across<Kind>&, To to, From from) {
    tag policy;
    cuda::assign_value(policy, to, from);  // `transfer` takes either side anywhere
}

template <class Derived, class One, class Other>
void iter_swap(execution_policy<Derived>& policy, One one, Other other) {
    const ValueOf<One> kept = cuda::get_value(policy, one);
    cuda::assign_value(policy, one, other);
    cuda::assign_value(policy, other, &kept);
}

// Room for values on their way, which are never destroyed.
template <class T>
auto room_on_host(size_t count) {
    const auto release = [](T* start) { ::free(start); };
    return std::unique_ptr<T, decltype(release)>(static_cast<T*>(::malloc(count * sizeof(T))), release);
}
template <class T>
auto room_on_device(size_t count) {
    const auto release = [](T* start) { cudaFree(start); };
    return std::unique_ptr<T, decltype(release)>(
        static_cast<T*>(allocate(count * sizeof(T), cudaMemoryTypeDevice)), release);
}

// Each of these four takes an iterator that is an array of T, or any other.
template <class T, class To>
To put_on_device(std::true_type, const T* from, size_t count, To to) {
    transfer(thrust::raw_pointer_cast(&*to), from, count * sizeof(T));
    return to + count;
}
template <class T, class To>
To put_on_device(std::false_type, const T* from, size_t count, To to) {
    const auto staged = room_on_device<T>(count);
    transfer(staged.get(), from, count * sizeof(T));
    tag policy;
    return cuda::copy_n(policy, staged.get(), count, to);
}
template <class T, class From>
void get_from_device(std::true_type, From from, size_t count, T* to) {
    transfer(to, thrust::raw_pointer_cast(&*from), count * sizeof(T));
}
template <class T, class From>
void get_from_device(std::false_type, From from, size_t count, T* to) {
    const auto staged = room_on_device<T>(count);
    tag policy;
    cuda::copy_n(policy, from, count, staged.get());
    transfer(to, staged.get(), count * sizeof(T));
}

template <class From, class Size, class To, class T = ValueOf<From>>
To copy_across(upload, std::true_type, From from, Size count, To to) {
    return cuda::put_on_device<T>(IsArrayOf<To, T>(), thrust::raw_pointer_cast(&*from), count, to);
}
template <class From, class Size, class To, class T = ValueOf<From>>
To copy_across(upload, std::false_type, From from, Size count, To to) {
    const auto staged = room_on_host<T>(count);
    std::uninitialized_copy_n(from, count, staged.get());
    return cuda::put_on_device<T>(IsArrayOf<To, T>(), staged.get(), count, to);
}
template <class From, class Size, class To, class T = ValueOf<From>>
To copy_across(download, std::true_type, From from, Size count, To to) {
    cuda::get_from_device<T>(IsArrayOf<From, T>(), from, count, thrust::raw_pointer_cast(&*to));
    return to + count;
}
template <class From, class Size, class To, class T = ValueOf<From>>
To copy_across(download, std::false_type, From from, Size count, To to) {
    const auto staged = room_on_host<T>(count);
    cuda::get_from_device<T>(IsArrayOf<From, T>(), from, count, staged.get());
    return std::copy_n(staged.get(), count, to);
}

template <cudaMemcpyKind Kind, class From, class Size, class To>
To copy_n(across<Kind>& way, From from, Size count, To to) {
    using OnHost = std::conditional_t<Kind == cudaMemcpyHostToDevice, From, To>;
    return count > 0 ? cuda::copy_across(way, IsArrayOf<OnHost, ValueOf<From>>(), from, count, to) : to;
}

template <cudaMemcpyKind Kind, class From, class To>
To copy(across<Kind>& way, From first, From last, To to) {
    return cuda::copy_n(way, first, std::distance(first, last), to);
}

}  // namespace cuda
}  // namespace system

namespace cuda {
using system::cuda::memory_resource;
using system::cuda::pointer;
using system::cuda::universal_host_pinned_memory_resource;
using system::cuda::universal_memory_resource;
}  // namespace cuda
THRUST_NAMESPACE_END
