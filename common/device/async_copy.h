// Copies from global to shared memory that pass by the registers, so a thread computes while they travel.
// They need sm_80. On older cards and on the host executor they are plain copies, which arrive at once.
//
//   async_copy<16>(to, from); ...    start some copies
//   async_commit();                  close them into a group
//   async_wait<1>();                 all of this thread's groups but the newest have arrived
//   __syncthreads();                 and so have the other threads'
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define HAS_ASYNC_COPY 1
#else
#define HAS_ASYNC_COPY 0
#endif

namespace lab {

template <int Bytes>
using CopyUnit = std::conditional_t<Bytes == 16, uint4, std::conditional_t<Bytes == 8, uint2, unsigned>>;

#ifdef __CUDACC__
// PTX names shared memory by 32-bit offsets.
__device__ __forceinline__ unsigned shared_address(const void* pointer) {
    return unsigned(__cvta_generic_to_shared(pointer));
}
#endif

// Both addresses are multiples of Bytes. Unless `inside`, `from` is not read and `to` gets zeros.
template <int Bytes>
__device__ __forceinline__ void async_copy(void* to, const void* from, bool inside = true) {
    static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16, "the sizes that cp.async has");
#if HAS_ASYNC_COPY
    // Only the widest copy may skip the L1 cache (.cg).
    if constexpr (Bytes == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from),
                     "r"(inside ? 16 : 0)
                     : "memory");
    } else {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(to)), "l"(from),
                     "n"(Bytes), "r"(inside ? Bytes : 0)
                     : "memory");
    }
#else
    using Unit = CopyUnit<Bytes>;
    *static_cast<Unit*>(to) = inside ? *static_cast<const Unit*>(from) : Unit{};
#endif
}

// An empty group counts too, so a loop can commit once a turn even when nothing is left to fetch.
__device__ __forceinline__ void async_commit() {
#if HAS_ASYNC_COPY
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

template <int GroupsStillTravelling>
__device__ __forceinline__ void async_wait() {
#if HAS_ASYNC_COPY
    asm volatile("cp.async.wait_group %0;" ::"n"(GroupsStillTravelling) : "memory");
#endif
}

}  // namespace lab
