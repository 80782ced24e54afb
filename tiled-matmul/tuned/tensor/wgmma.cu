// The product of split operands on an H100, with the arithmetic of mma.cu and with warp specialisation. A
// block multiplies one panel of A by one or two of B, with three warpgroups of four warps. The first is the
// producer: one of its threads has the Tensor Memory Accelerator (TMA) fill a ring buffer of k-tiles. The
// other two are consumers. Each makes 64 rows, straight from shared memory; while one adds a k-tile's sums to
// its totals, the tensor cores work for the other.
#include "../block_swizzle.h"
#include "common/device/device.h"
#include "kernels.h"
#include "results.cuh"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "hopper.cuh"
#endif

namespace matmul::tensor {
namespace {

constexpr int warpgroup_threads = 128, warpgroup_rows = 64;
constexpr int consumers = panel_lines / warpgroup_rows;
constexpr int threads = (1 + consumers) * warpgroup_threads;
constexpr int stages = 4;

template <int Panels>
struct Stage {
    KTile a, b[Panels];
};

template <int Panels>
HOST_DEVICE lab::Extent tile_count(int n) {
    return {lab::ceil_div(n, Panels * panel_lines), lab::ceil_div(n, panel_lines)};
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

template <int Panels>
struct Ring {
    Stage<Panels>* stage;
    MBarrier* filled;
    MBarrier* emptied;
};

template <int Panels>
__device__ __forceinline__ void produce(Ring<Panels> ring, const SplitMatrix& a, const SplitMatrix& b,
                                        Tile tile) {
    for (int k_tile = 0; k_tile < a.panel_k_tiles; k_tile++) {
        const int slot = k_tile % stages, lap = k_tile / stages;
        if (lap > 0) ring.emptied[slot].wait((lap - 1) % 2);
        ring.filled[slot].arrive_expecting(sizeof(Stage<Panels>));
        tma_copy(ring.stage[slot].a, a.panel(tile.row)[k_tile], ring.filled[slot]);
        for (int panel = 0; panel < Panels; panel++) {
            tma_copy(ring.stage[slot].b[panel], b.panel(tile.column * Panels + panel)[k_tile],
                     ring.filled[slot]);
        }
    }
}

// sums = 64 lines of `a`, from `top` on, times all lines of `b`.
__device__ __forceinline__ void multiply_k_tiles(Sums& sums, const KTile& a, int top, const KTile& b) {
    const uint64_t a_first = describe(a.at(high, top, 0)), b_first = describe(b.at(high, 0, 0));
    const auto start = [&](Half of_a, Half of_b, bool first) {
#pragma unroll
        for (int k = 0; k < k_tile_depth; k += 16) {
            start_product(sums, a_first + KTile::offset(of_a, k), b_first + KTile::offset(of_b, k),
                          !first || k > 0);
        }
    };
    begin_products(sums);
    start(low, high, true);
    start(high, low, false);
    start(high, high, false);
    finish_products(sums);
}

template <int Panels>
__device__ __forceinline__ void consume(Sums (&totals)[Panels], Ring<Panels> ring, int k_tiles, int top) {
    Sums sums = {};
    for (int k_tile = 0; k_tile < k_tiles; k_tile++) {
        const int slot = k_tile % stages;
        ring.filled[slot].wait(k_tile / stages % 2);
#pragma unroll
        for (int panel = 0; panel < Panels; panel++) {
            multiply_k_tiles(sums, ring.stage[slot].a, top, ring.stage[slot].b[panel]);
            if (panel == Panels - 1 && threadIdx.x % 32 == 0) ring.emptied[slot].arrive();
#pragma unroll
            for (int i = 0; i < 64; i++) totals[panel][i] += sums[i];
        }
    }
}

template <int Panels>
__global__ void __launch_bounds__(threads, 1) wgmma_kernel(SplitMatrix a, SplitMatrix b, Operands operands) {
    extern __shared__ __align__(128) KTile k_tiles[];
    __shared__ MBarrier filled[stages], emptied[stages];
    const Ring<Panels> ring{reinterpret_cast<Stage<Panels>*>(k_tiles), filled, emptied};
    if (threadIdx.x < stages) {
        filled[threadIdx.x].initialise(1);
        emptied[threadIdx.x].initialise(consumers * warpgroup_threads / 32);
    }
    __syncthreads();  // the barriers are ready

    const lab::Extent tiles = tile_count<Panels>(operands.n);
    const Tile tile = swizzled_tile(blockIdx.x, tiles.y, tiles.x);
    // The shuffle tells the compiler that a warp agrees on this, so that addresses stay in uniform registers.
    const int warpgroup = __shfl_sync(0xffffffff, threadIdx.x / warpgroup_threads, 0);
    if (warpgroup == 0) {
        shrink_registers_to<40>();
        if (threadIdx.x == 0) produce(ring, a, b, tile);
    } else {
        grow_registers_to<232>();  // for up to 128 totals and 64 sums
        const int top = (warpgroup - 1) * warpgroup_rows;
        Sums totals[Panels] = {};
        consume(totals, ring, a.panel_k_tiles, top);

        const int row = tile.row * panel_lines + top + threadIdx.x % warpgroup_threads / 32 * 16;
#pragma unroll
        for (int j = 0; j < Panels * panel_lines; j += 8) {
            store_sums(&totals[j / panel_lines][j % panel_lines / 2], row,
                       tile.column * Panels * panel_lines + j, a, b, operands);
        }
    }
}

#else

template <int Panels>
__global__ void wgmma_kernel(SplitMatrix, SplitMatrix, Operands) {
    __trap();
}

#endif

template <int Panels>
lab::Launch launch(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const lab::Extent tiles = tile_count<Panels>(operands.n);
    const int blocks = tiles.x * tiles.y;
    constexpr int shared_bytes = stages * sizeof(Stage<Panels>);
    CUDA_CHECK(cudaFuncSetAttribute(wgmma_kernel<Panels>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    shared_bytes));
    wgmma_kernel<Panels><<<blocks, threads, shared_bytes>>>(a, b, operands);
    check_launches();
    return {{blocks, 1}, {threads, 1}};
}

}  // namespace

bool has_wgmma() {
#ifdef BUILT_FOR_SM_90A
    return lab::device::compute_capability() == 90;
#else
    return false;
#endif
}

// Wide tiles ask less of the L2 cache, and square ones spread a small product over more multiprocessors.
lab::Launch multiply_with_wgmma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const lab::Extent squares = tile_count<1>(operands.n);
    return (squares.x * squares.y <= lab::device::multiprocessors() ? launch<1> : launch<2>)(a, b, operands);
}

}  // namespace matmul::tensor
