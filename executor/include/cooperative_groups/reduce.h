// Reductions and scans over a tile or a coalesced group.
#pragma once

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define CUDA_HOST_OPERATOR(name, result)                \
    template <class T>                                  \
    struct name {                                       \
        T operator()(T a, T b) const { return result; } \
    };
CUDA_HOST_OPERATOR(plus, a + b)
CUDA_HOST_OPERATOR(less, (b < a ? b : a))
CUDA_HOST_OPERATOR(greater, (a < b ? b : a))
CUDA_HOST_OPERATOR(bit_and, (a & b))
CUDA_HOST_OPERATOR(bit_or, a | b)
CUDA_HOST_OPERATOR(bit_xor, a ^ b)
#undef CUDA_HOST_OPERATOR

template <class T, class Combine = plus<T>>
T inclusive_scan(const cuda_host::Lanes& group, T value, Combine combine = {}) {
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        const T earlier = group.shfl_up(value, distance);
        if (distance <= group.thread_rank()) value = combine(value, earlier);
    }
    return value;
}

template <class T, class Combine = plus<T>>
T exclusive_scan(const cuda_host::Lanes& group, T value, Combine combine = {}) {
    value = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() == 0 ? T{} : value;
}

// A butterfly, as on a GPU, so that floats are rounded alike.
template <unsigned Size, class Parent, class T, class Combine>
T reduce(const thread_block_tile<Size, Parent>& tile, T value, Combine combine) {
    for (unsigned bits = Size / 2; bits > 0; bits /= 2) value = combine(value, tile.shfl_xor(value, bits));
    return value;
}

template <class T, class Combine>
T reduce(const coalesced_group& group, T value, Combine combine) {
    if (group.size() == warpSize) return reduce(thread_block_tile<warpSize>(group), value, combine);
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

}  // namespace cooperative_groups
