// What sm_90a offers to kernels whose warps have different jobs: barriers between some of the warps, and
// copies by the Tensor Memory Accelerator (TMA). None has a portable body, so such a kernel needs a portable
// twin.
#pragma once

#include <cstdint>

#include "common/device/async_copy.h"

namespace lab {

// A barrier in shared memory that also counts the bytes of TMA copies. It opens again and again, and one
// waits for an opening by its parity: 0 for the first, 1 for the second, 0 for the third.
class MBarrier {
  public:
    __device__ void initialise(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(arrivals) : "memory");
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");  // shows it to the TMA unit
    }

    __device__ void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
    }

    __device__ void arrive_for(int threads) {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(threads)
                     : "memory");
    }

    __device__ void arrive_expecting(int bytes) {
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()), "r"(bytes)
                     : "memory");
    }

    // It sleeps for a while before it says no.
    __device__ bool try_wait(int parity) {
        int open;
        asm volatile(
            "{ .reg .pred open; mbarrier.try_wait.parity.shared::cta.b64 open, [%1], %2;"
            "selp.b32 %0, 1, 0, open; }"
            : "=r"(open)
            : "r"(address()), "r"(parity)
            : "memory");
        return open;
    }

    // Each try sleeps for a while. Millions of them mean a fault, which should end as one and not as a hang.
    __device__ void wait(int parity) {
        asm volatile(
            "{ .reg .pred done; .reg .b32 tries; mov.b32 tries, 0;\n"
            "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @done bra open;\n"
            "add.s32 tries, tries, 1; setp.eq.s32 done, tries, 0x1000000; @!done bra again;\n"
            "trap;\n"
            "open: }" ::"r"(address()),
            "r"(parity)
            : "memory");
    }

    __device__ unsigned address() const { return shared_address(&state_); }

  private:
    uint64_t state_;
};

// To shared memory. One thread starts it, and the TMA unit reports the bytes to `arrived`.
__device__ __forceinline__ void tma_copy(void* to, const void* from, int bytes, MBarrier& arrived) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
            shared_address(to)),
        "l"(from), "r"(bytes), "r"(arrived.address())
        : "memory");
}

// To global memory. The caller must first have waited for the threads that wrote `from`.
__device__ __forceinline__ void tma_store(void* to, const void* from, int bytes) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to),
                 "r"(shared_address(from)), "r"(bytes)
                 : "memory");
}

// Waits until this thread's stores have read their shared memory.
__device__ __forceinline__ void await_tma_stores() {
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// True in one lane of the warp. The compiler knows that, and keeps that lane's values in uniform registers.
__device__ __forceinline__ bool is_elected() {
    int elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.b32 %0, 1, 0, one; }" : "=r"(elected));
    return elected;
}

// Warpgroups, of four warps, can pass registers to each other.
template <int Count>
__device__ __forceinline__ void shrink_registers_to() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count>
__device__ __forceinline__ void grow_registers_to() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

}  // namespace lab
