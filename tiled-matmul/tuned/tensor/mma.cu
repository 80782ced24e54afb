// The product of split operands with mma, which every card from sm_80 on has. A block makes 128 by 128
// elements, and each of its eight warps 64 by 32.
//
// As in 3xTF32, (high + low) * (high + low) is taken as three products; low * low is too small to matter. A
// tensor core cuts off the bits that do not fit its sum, so over a long k the errors would pile up on one
// side. Each k-tile is therefore summed from 0, small products first, and then added to the total by an
// ordinary rounded addition.
#include "../block_swizzle.h"
#include "common/device/async_copy.h"
#include "common/device/device.h"
#include "half_float.cuh"
#include "kernels.h"
#include "results.cuh"

namespace matmul::tensor {
namespace {

constexpr int threads = 256;
constexpr int warp_rows = 64, warp_columns = 32;
constexpr int stages = 3;  // 96 KB, which every card from sm_80 on can give to a block

struct Stage {
    KTile a, b;
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

// One half of 8 lines of a k-tile, spread over the warp: a register for each of the four cores.
struct Fragment {
    uint32_t cores[k_tile_depth / 8];
};

__device__ __forceinline__ Fragment load_fragment(const KTile& k_tile, Half half, int first_line) {
    const int lane = threadIdx.x % 32;
    Fragment fragment;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(fragment.cores[0]), "=r"(fragment.cores[1]), "=r"(fragment.cores[2]),
                   "=r"(fragment.cores[3])
                 : "r"(lab::shared_address(&k_tile.at(half, first_line, 0) + lane))
                 : "memory");
    return fragment;
}

// sums += 16 lines of A times 8 lines of B.
__device__ __forceinline__ void multiply_add(float (&sums)[4], const Fragment (&a)[2], const Fragment& b) {
#pragma unroll
    for (int core = 0; core < k_tile_depth / 8; core += 2) {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
            "{%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a[0].cores[core]), "r"(a[1].cores[core]), "r"(a[0].cores[core + 1]),
              "r"(a[1].cores[core + 1]), "r"(b.cores[core]), "r"(b.cores[core + 1]));
    }
}

#else  // The same without tensor cores, so that the tests reach the split and the kernel on any machine.

using Fragment = const Octet*;

__device__ Fragment load_fragment(const KTile& k_tile, Half half, int first_line) {
    return &k_tile.at(half, first_line, 0);
}

__device__ float element(Fragment fragment, int line, int k) {
    return from_half(uint16_t(fragment[k / 8 * 8 + line].pairs[k % 8 / 2] >> (k % 2 * 16)));
}

__device__ void multiply_add(float (&sums)[4], const Fragment (&a)[2], const Fragment& b) {
    const int lane = threadIdx.x % 32;
    for (int i = 0; i < 4; i++) {
        double sum = sums[i];
        for (int k = 0; k < k_tile_depth; k++) {
            sum += element(a[i / 2], lane / 4, k) * element(b, lane % 4 * 2 + i % 2, k);
        }
        sums[i] = float(sum);
    }
}

#endif

__device__ __forceinline__ void fetch(KTile& to, const KTile& from) {
#pragma unroll
    for (int first = 0; first < int(sizeof(KTile) / sizeof(Octet)); first += threads) {
        lab::async_copy<sizeof(Octet)>(reinterpret_cast<Octet*>(&to) + first + threadIdx.x,
                                       reinterpret_cast<const Octet*>(&from) + first + threadIdx.x);
    }
}

using Totals = float[warp_rows / 16][warp_columns / 8][4];

__device__ __forceinline__ void add_k_tile(Totals& totals, const Stage& stage, int top, int left) {
    Fragment b[warp_columns / 8][2];
#pragma unroll
    for (int j = 0; j < warp_columns / 8; j++) {
        b[j][high] = load_fragment(stage.b, high, left + 8 * j);
        b[j][low] = load_fragment(stage.b, low, left + 8 * j);
    }
#pragma unroll
    for (int i = 0; i < warp_rows / 16; i++) {
        const int line = top + 16 * i;
        const Fragment a_high[2] = {load_fragment(stage.a, high, line),
                                    load_fragment(stage.a, high, line + 8)};
        const Fragment a_low[2] = {load_fragment(stage.a, low, line), load_fragment(stage.a, low, line + 8)};
#pragma unroll
        for (int j = 0; j < warp_columns / 8; j++) {
            float sums[4] = {};
            multiply_add(sums, a_low, b[j][high]);
            multiply_add(sums, a_high, b[j][low]);
            multiply_add(sums, a_high, b[j][high]);
#pragma unroll
            for (int s = 0; s < 4; s++) totals[i][j][s] += sums[s];
        }
    }
}

__global__ void __launch_bounds__(threads, 2) mma_kernel(SplitMatrix a, SplitMatrix b, Operands operands) {
    extern __shared__ Stage ring[];
    const int panels = lab::ceil_div(operands.n, panel_lines), k_tiles = a.panel_k_tiles;
    const Tile tile = swizzled_tile(blockIdx.x, panels, panels);
    const int warp = threadIdx.x / 32, warps_across = panel_lines / warp_columns;
    const int top = warp / warps_across * warp_rows, left = warp % warps_across * warp_columns;

    const auto fetch_k_tile = [&](int k_tile) {
        if (k_tile < k_tiles) {
            fetch(ring[k_tile % stages].a, a.panel(tile.row)[k_tile]);
            fetch(ring[k_tile % stages].b, b.panel(tile.column)[k_tile]);
        }
        lab::async_commit();
    };
    for (int k_tile = 0; k_tile < stages - 1; k_tile++) fetch_k_tile(k_tile);

    Totals totals = {};
    for (int k_tile = 0; k_tile < k_tiles; k_tile++) {
        lab::async_wait<stages - 2>();
        __syncthreads();  // this k-tile is whole, and nobody reads the one before it any more
        fetch_k_tile(k_tile + stages - 1);
        add_k_tile(totals, ring[k_tile % stages], top, left);
    }

#pragma unroll
    for (int i = 0; i < warp_rows / 16; i++) {
#pragma unroll
        for (int j = 0; j < warp_columns / 8; j++) {
            store_sums(totals[i][j], tile.row * panel_lines + top + 16 * i,
                       tile.column * panel_lines + left + 8 * j, a, b, operands);
        }
    }
}

}  // namespace

bool has_mma() {
    if (lab::device::is_host_build()) return false;
    cudaFuncAttributes attributes{};
    CUDA_CHECK(cudaFuncGetAttributes(&attributes, mma_kernel));
    return attributes.ptxVersion >= 80;  // a new card can also run code that was built for an old one
}

lab::Launch multiply_with_mma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const int panels = lab::ceil_div(operands.n, panel_lines), blocks = panels * panels;
    constexpr int shared_bytes = stages * sizeof(Stage);
    CUDA_CHECK(cudaFuncSetAttribute(mma_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    mma_kernel<<<blocks, threads, shared_bytes>>>(a, b, operands);
    check_launches();
    return {{blocks, 1}, {threads, 1}};
}

}  // namespace matmul::tensor
