// The product of split operands with mma, which every card from sm_80 on has. A block makes 128 by 128
// elements, and each of its eight warps 64 by 32.
//
// As in 3xTF32, (high + low) * (high + low) is taken as three products; low * low is too small to matter. A
// tensor core cuts off the bits that do not fit its sum, so over a long k the errors would pile up on one
// side. Each k-tile is therefore summed from 0, small products first, and then added to the total by an
// ordinary rounded addition.
//
// A multistage pipeline fetches k-tiles two ahead, and double buffering loads the fragments one step ahead.
#include "../block_swizzle.h"
#include "common/device/async_copy.h"
#include "common/device/device.h"
#include "fragments.cuh"
#include "kernels.h"
#include "results.cuh"

namespace matmul::tensor {
namespace {

constexpr int threads = 256;
constexpr int stages = 3;  // 96 KB, which every card from sm_80 on can give to a block

struct Stage {
    KTile a, b;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

constexpr int warp_rows = 64, warp_columns = 32;
constexpr int down = warp_rows / 16, across = warp_columns / 8;  // a warp's pieces of 16 by 8

__device__ __forceinline__ void fetch(KTile& to, const KTile& from) {
    Octet* const target = reinterpret_cast<Octet*>(&to) + threadIdx.x;
    const Octet* const source = reinterpret_cast<const Octet*>(&from) + threadIdx.x;
#pragma unroll
    for (int first = 0; first < int(sizeof(KTile) / sizeof(Octet)); first += threads)
        lab::async_copy<sizeof(Octet)>(target + first, source + first);
}

// Both halves of the lines that begin `line` lines after `first`.
template <class Fragment>
__device__ __forceinline__ void load_halves(Fragment (&halves)[2], const KTile& k_tile, int first, int line) {
    const int offset = line / 8 * k_tile_depth;
    halves[low].load(&k_tile.at(high, first, 0), offset + KTile::offset(low, 0));
    halves[high].load(&k_tile.at(high, first, 0), offset);
}

// An mma waits long for the one whose sums it goes on from, so the pieces of a row take turns.
__device__ __forceinline__ void add_products(float (&totals)[across][4], const AFragment (&a)[2],
                                             const BFragment (&b)[across][2]) {
    float sums[across][4] = {};
    const auto multiply = [&](Half of_a, Half of_b) {
#pragma unroll
        for (int step = 0; step < k_tile_depth / 16; step++) {
#pragma unroll
            for (int j = 0; j < across; j++) multiply_add(sums[j], a[of_a], b[j][of_b], step);
        }
    };
    multiply(low, high);
    multiply(high, low);
    multiply(high, high);
#pragma unroll
    for (int s = 0; s < 4 * across; s++) totals[s / 4][s % 4] += sums[s / 4][s % 4];
}

__global__ void __launch_bounds__(threads, 1) mma_kernel(SplitMatrix a, SplitMatrix b, Operands operands) {
    extern __shared__ Stage ring[];
    const int panels = lab::ceil_div(operands.n, panel_lines), k_tiles = a.panel_k_tiles;
    const Tile tile = swizzled_tile(blockIdx.x, panels, panels);
    // The shuffle tells the compiler that a warp agrees on this, so that addresses stay in uniform registers.
    const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0), warps_across = panel_lines / warp_columns;
    const int top = warp / warps_across * warp_rows, left = warp % warps_across * warp_columns;

    // Fetching the last k-tile again is cheaper than a test.
    const auto fetch_a = [&](int stage, int k) {
        fetch(ring[stage].a, a.panel(tile.row)[min(k, k_tiles - 1)]);
    };
    const auto fetch_b = [&](int stage, int k) {
        fetch(ring[stage].b, b.panel(tile.column)[min(k, k_tiles - 1)]);
    };
#pragma unroll
    for (int stage = 0; stage < stages - 1; stage++) {
        fetch_a(stage, stage);
        fetch_b(stage, stage);
        lab::async_commit();
    }

    float totals[down][across][4] = {};
    AFragment a_lines[2][2];
    BFragment b_lines[across][2];
    int current = 0, vacant = stages - 1;
    const auto load_b = [&] {
#pragma unroll
        for (int j = 0; j < across; j++) load_halves(b_lines[j], ring[current].b, left, 8 * j);
    };
    lab::async_wait<stages - 2>();
    __syncthreads();  // the first k-tile is whole
    load_halves(a_lines[0], ring[current].a, top, 0);
    load_b();
#pragma unroll 1
    for (int k = 0; k < k_tiles; k++) {
#pragma unroll
        for (int i = 0; i < down; i++) {
            if (i == 0) fetch_a(vacant, k + stages - 1);
            if (i == 1) fetch_b(vacant, k + stages - 1);
            if (i == down - 1) {
                lab::async_commit();
                lab::async_wait<stages - 2>();
                __syncthreads();  // the next k-tile is whole, and everyone has this one's last fragments
                vacant = current;
                current = current == stages - 1 ? 0 : current + 1;
            }
            load_halves(a_lines[(i + 1) % 2], ring[current].a, top, 16 * ((i + 1) % down));
            add_products(totals[i], a_lines[i % 2], b_lines);
        }
        load_b();
    }
    lab::async_wait<0>();

#pragma unroll
    for (int i = 0; i < down; i++) {
#pragma unroll
        for (int j = 0; j < across; j++) {
            store_sums(totals[i][j], tile.row * panel_lines + top + 16 * i,
                       tile.column * panel_lines + left + 8 * j, a, b, operands);
        }
    }
}

#else

__global__ void mma_kernel(SplitMatrix, SplitMatrix, Operands) { __trap(); }

#endif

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
