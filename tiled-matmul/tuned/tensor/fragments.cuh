// The instructions of sm_80 that mma.cu uses. A fragment is one half of 16 lines of A, or of 8 lines of B,
// over a whole k-tile, spread over the registers of a warp. It is loaded from `offset` octets after `first`.
#pragma once

#include "common/device/async_copy.h"
#include "half_float.cuh"
#include "halves.h"

namespace matmul::tensor {

#ifdef __CUDA_ARCH__

// Loads four cores. Each eight lanes name the lines of one.
__device__ __forceinline__ void ldmatrix(uint32_t (&cores)[4], const Octet* line, int offset) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(cores[0]), "=r"(cores[1]), "=r"(cores[2]), "=r"(cores[3])
                 : "r"(lab::shared_address(line) + offset * int(sizeof(Octet)))
                 : "memory");
}

// For each 16 k, the cores are in the order in which mma takes them: down the lines first, and then along k.
struct AFragment {
    uint32_t cores[k_tile_depth / 16][4];

    __device__ __forceinline__ void load(const Octet* first, int offset) {
        const unsigned lane = threadIdx.x % 32;
        const Octet* const own = first + lane % 8 + lane / 8 % 2 * k_tile_depth + lane / 16 * 8;
        ldmatrix(cores[0], own, offset);
        ldmatrix(cores[1], own, offset + 16);
    }
};

struct BFragment {
    uint32_t cores[k_tile_depth / 8];

    __device__ __forceinline__ void load(const Octet* first, int offset) {
        ldmatrix(cores, first + threadIdx.x % 32, offset);
    }
};

// sums += a * b, over the 16 k of this step.
__device__ __forceinline__ void multiply_add(float (&sums)[4], const AFragment& a, const BFragment& b,
                                             int step) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a.cores[step][0]), "r"(a.cores[step][1]), "r"(a.cores[step][2]), "r"(a.cores[step][3]),
          "r"(b.cores[2 * step]), "r"(b.cores[2 * step + 1]));
}

#else  // The same without tensor cores, so that the tests reach the kernel on any machine.

// A lane holds the two lines that its own sums need.
struct TwoLines {
    float lines[2][k_tile_depth];

    __device__ void load_line(int which, const Octet* line) {
        for (int k = 0; k < k_tile_depth; k++)
            lines[which][k] = from_half(uint16_t(line[k / 8 * 8].pairs[k % 8 / 2] >> (k % 2 * 16)));
    }
};

struct AFragment : TwoLines {
    __device__ void load(const Octet* first, int offset) {
        for (int i = 0; i < 2; i++) load_line(i, first + offset + threadIdx.x % 32 / 4 + i * k_tile_depth);
    }
};

struct BFragment : TwoLines {
    __device__ void load(const Octet* first, int offset) {
        for (int j = 0; j < 2; j++) load_line(j, first + offset + threadIdx.x % 4 * 2 + j);
    }
};

__device__ inline void multiply_add(float (&sums)[4], const AFragment& a, const BFragment& b, int step) {
    for (int i = 0; i < 4; i++) {
        double sum = sums[i];
        for (int k = 16 * step; k < 16 * step + 16; k++) sum += a.lines[i / 2][k] * b.lines[i % 2][k];
        sums[i] = float(sum);
    }
}

#endif

}  // namespace matmul::tensor
