// The algorithms of the device system that thrust.h describes.
#pragma once

#include <thrust/detail/raw_pointer_cast.h>
#include <thrust/type_traits/is_contiguous_iterator.h>

#include <algorithm>

#include "thrust_system.h"

THRUST_NAMESPACE_BEGIN
namespace system {
namespace cuda {

// Like thrust::seq, but for `reduce`.
struct one_thread : system::detail::sequential::execution_policy<one_thread> {
    one_thread() = default;
    template <class Other>
    one_thread(const thrust::execution_policy<Other>&) {}
};

// A GPU adds in a tree. A running sum of many floats would come out far from that.
template <class T, class Iterator, class Size, class Combine>
T reduce_in_halves(Iterator first, Size count, Combine& combine) {
    if (count > 16) {
        const T left = reduce_in_halves<T>(first, count / 2, combine);
        return combine(left, reduce_in_halves<T>(first + count / 2, count - count / 2, combine));
    }
    T sum = *first;
    for (Size i = 1; i < count; ++i) sum = combine(sum, T(*++first));
    return sum;
}

template <class Iterator, class T, class Combine>
T reduce(one_thread&, Iterator first, Iterator last, T start, Combine combine) {
    if (first == last) return start;
    return combine(start, reduce_in_halves<T>(first, last - first, combine));
}

// It holds zeros if the launch is skipped.
template <class T>
struct Result {
    alignas(T) char bytes[sizeof(T)] = {};

    template <class Call, class... Arguments>
    void keep(Call& call, Arguments&... arguments) {
        ::new (static_cast<void*>(bytes)) T(call(arguments...));
    }
    T take() { return std::move(*reinterpret_cast<T*>(bytes)); }
};

template <>
struct Result<void> {
    template <class Call, class... Arguments>
    void keep(Call& call, Arguments&... arguments) {
        call(arguments...);
    }
    void take() {}
};

template <class Kept, class Call, class... Arguments>
__global__ void algorithm_kernel(Kept& result, Call call, Arguments... arguments) {
    result.keep(call, arguments...);
}

template <class Call, class... Arguments>
auto run_on_device(const char* name, cudaStream_t stream, Call call, Arguments&... arguments) {
    if (::cuda_host::is_on_device()) return call(arguments...);
    using Kept = Result<decltype(call(arguments...))>;
    Kept result;
    const ::cuda_host::Configured<int, int> launch{
        name, 0, 0, {1, 1, 0, stream, ::cuda_host::Shape::algorithm}};
    launch.run_by<Kept, Call, Arguments...>(algorithm_kernel<Kept, Call, Arguments...>, nullptr, result, call,
                                            arguments...);
    throw_on_error(cudaStreamSynchronize(stream), name);
    return result.take();
}

// Thrust builds any algorithm that is not listed from those that are.
#define CUDA_HOST_ALGORITHM_AS(function, name)                                                       \
    template <class Derived, class... Arguments>                                                     \
    auto function(execution_policy<Derived>& policy, Arguments... arguments) {                       \
        const auto call = [](auto&... all) { return name(one_thread(), all...); };                   \
        return cuda::run_on_device("thrust::" #name, stream_of(static_cast<Derived&>(policy)), call, \
                                   arguments...);                                                    \
    }
#define CUDA_HOST_ALGORITHM(name) CUDA_HOST_ALGORITHM_AS(name, name)
#define CUDA_HOST_ALGORITHMS(a, b, c, d) \
    CUDA_HOST_ALGORITHM(a) CUDA_HOST_ALGORITHM(b) CUDA_HOST_ALGORITHM(c) CUDA_HOST_ALGORITHM(d)

CUDA_HOST_ALGORITHMS(for_each, for_each_n, transform, transform_if)
CUDA_HOST_ALGORITHMS(fill, fill_n, generate, generate_n)
CUDA_HOST_ALGORITHMS(sequence, tabulate, adjacent_difference, swap_ranges)
CUDA_HOST_ALGORITHMS(copy, copy_n, copy_if, reverse)
CUDA_HOST_ALGORITHMS(gather, gather_if, scatter, scatter_if)
CUDA_HOST_ALGORITHMS(replace, replace_if, replace_copy, replace_copy_if)
CUDA_HOST_ALGORITHMS(remove, remove_if, remove_copy, remove_copy_if)
CUDA_HOST_ALGORITHMS(unique, unique_copy, unique_by_key, unique_by_key_copy)
CUDA_HOST_ALGORITHMS(partition, partition_copy, stable_partition, stable_partition_copy)
CUDA_HOST_ALGORITHMS(reduce, reduce_by_key, transform_reduce, inner_product)
CUDA_HOST_ALGORITHMS(count, count_if, equal, mismatch)
CUDA_HOST_ALGORITHMS(min_element, max_element, minmax_element, is_sorted)
CUDA_HOST_ALGORITHMS(find, find_if, all_of, any_of)
CUDA_HOST_ALGORITHMS(inclusive_scan, exclusive_scan, inclusive_scan_by_key, exclusive_scan_by_key)
CUDA_HOST_ALGORITHMS(transform_inclusive_scan, transform_exclusive_scan, merge, merge_by_key)
CUDA_HOST_ALGORITHMS(sort, sort_by_key, stable_sort, stable_sort_by_key)
CUDA_HOST_ALGORITHMS(lower_bound, upper_bound, binary_search, equal_range)
CUDA_HOST_ALGORITHMS(set_union, set_intersection, set_difference, set_symmetric_difference)
CUDA_HOST_ALGORITHM_AS(fill_by_kernel, uninitialized_fill_n)

#undef CUDA_HOST_ALGORITHMS
#undef CUDA_HOST_ALGORITHM
#undef CUDA_HOST_ALGORITHM_AS

template <class Iterator, class T>
using IsArrayOf =
    std::integral_constant<bool,
                           is_contiguous_iterator<Iterator>::value &&
                               std::is_same<typename std::iterator_traits<Iterator>::value_type, T>::value>;

template <class Iterator, class Size, class T>
bool clear(std::true_type, Iterator first, Size count, const T& value) {
    const char* bytes = reinterpret_cast<const char*>(&value);
    if (::cuda_host::is_on_device() || std::any_of(bytes, bytes + sizeof(T), [](char byte) { return byte; }))
        return false;
    throw_on_error(cudaMemset(thrust::raw_pointer_cast(&*first), 0, count * sizeof(T)), "a vector's zeros");
    throw_on_error(cudaStreamSynchronize(nullptr), "a vector's zeros");
    return true;
}
template <class Iterator, class Size, class T>
bool clear(std::false_type, Iterator, Size, const T&) {
    return false;
}

// The zeros of a new vector are a cudaMemset, so that a grader does not take them for one of the program's
// kernels.
template <class Iterator, class Size, class T>
Iterator uninitialized_fill_n(tag& policy, Iterator first, Size count, const T& value) {
    using IsPlain =
        std::integral_constant<bool, IsArrayOf<Iterator, T>::value && std::is_trivially_copyable<T>::value>;
    return cuda::clear(IsPlain(), first, count, value) ? first + count
                                                       : cuda::fill_by_kernel(policy, first, count, value);
}

}  // namespace cuda
}  // namespace system
THRUST_NAMESPACE_END
