// The matrix instructions of sm_90a. They have no portable bodies: mma.cu is the other path.
#pragma once

#include "common/device/hopper.h"
#include "halves.h"

namespace matmul::tensor {

// Tells wgmma where an operand's first core lies, and how far it is to the next along k and across the lines.
// All three count in units of 16 bytes.
__device__ __forceinline__ uint64_t describe(const Octet& first) {
    constexpr uint64_t along_k = 8, across_lines = k_tile_depth / 8 * 8;
    return (lab::shared_address(&first) & 0x3ffff) >> 4 | along_k << 16 | across_lines << 32;
}

// A thread's share of 64 rows of sums.
template <int Columns>
using Sums = float[Columns / 2];

// Keeps the compiler from moving readers and writers of the sums across this place.
template <int Count>
__device__ __forceinline__ void pin(float (&sums)[Count]) {
#pragma unroll
    for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

template <int Count>
__device__ __forceinline__ void begin_products(float (&sums)[Count]) {
    pin(sums);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

template <int Count>
__device__ __forceinline__ void finish_products(float (&sums)[Count]) {
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(sums);
}

#define EIGHT_SUMS(i)                                                                          \
    "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3]), "+f"(sums[i + 4]), \
        "+f"(sums[i + 5]), "+f"(sums[i + 6]), "+f"(sums[i + 7])

// Starts 64 lines of A times 64 or 128 lines of B over 16 k, for four warps together. It is added to `sums`
// if `add`, and otherwise replaces them.
__device__ __forceinline__ void start_product(Sums<64>& sums, uint64_t a, uint64_t b, bool add) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %34, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
        "}, %32, %33, p, 1, 1, 0, 0; }"
        : EIGHT_SUMS(0), EIGHT_SUMS(8), EIGHT_SUMS(16), EIGHT_SUMS(24)
        : "l"(a), "l"(b), "r"(int(add)));
}

__device__ __forceinline__ void start_product(Sums<128>& sums, uint64_t a, uint64_t b, bool add) {
    asm volatile(
        "{ .reg .pred p; setp.ne.b32 p, %66, 0; wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
        "}, %64, %65, p, 1, 1, 0, 0; }"
        : EIGHT_SUMS(0), EIGHT_SUMS(8), EIGHT_SUMS(16), EIGHT_SUMS(24), EIGHT_SUMS(32), EIGHT_SUMS(40),
          EIGHT_SUMS(48), EIGHT_SUMS(56)
        : "l"(a), "l"(b), "r"(int(add)));
}

#undef EIGHT_SUMS

}  // namespace matmul::tensor
