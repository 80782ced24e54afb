// The product of split operands on an H100, with the arithmetic of mma.cu and with warp specialisation. A
// block multiplies one panel of A by 64 to 256 lines of B, with three warpgroups of four warps. The first is
// the producer: one of its threads has the Tensor Memory Accelerator (TMA) fill a ring buffer of k-tiles. The
// other two are consumers. Each makes 64 rows, straight from shared memory; while one adds a k-tile's sums to
// its totals, the tensor cores work for the other.
#include "../block_swizzle.h"
#include "common/device/dependent_launch.h"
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

// A tile of this many columns takes a piece of one panel of B, or one or two whole panels.
template <int Columns>
struct Tiling {
    static constexpr int piece = std::min(Columns, panel_lines), pieces = Columns / piece;
    static constexpr int stages = pieces == 2 ? 4 : 6;

    struct Stage {
        KTile a, b[pieces];
    };

    HOST_DEVICE static lab::Extent tiles(int n) {
        return {lab::ceil_div(n, Columns), lab::ceil_div(n, panel_lines)};
    }
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

template <class T>
struct Ring {
    typename T::Stage* stage;
    lab::MBarrier* filled;
    lab::MBarrier* emptied;
};

template <class T>
__device__ __forceinline__ void produce(Ring<T> ring, const SplitMatrix& a, const SplitMatrix& b, Tile tile) {
    constexpr int half_bytes = T::piece * k_tile_depth / 8 * sizeof(Octet);
    for (int k_tile = 0; k_tile < a.panel_k_tiles; k_tile++) {
        const int slot = k_tile % T::stages, lap = k_tile / T::stages;
        lab::MBarrier& filled = ring.filled[slot];
        if (lap > 0) ring.emptied[slot].wait((lap - 1) % 2);
        filled.arrive_expecting(sizeof(KTile) + T::pieces * 2 * half_bytes);
        lab::tma_copy(&ring.stage[slot].a, &a.panel(tile.row)[k_tile], sizeof(KTile), filled);
        for (int piece = 0; piece < T::pieces; piece++) {
            const int line = (tile.column * T::pieces + piece) * T::piece;
            const KTile& from = b.panel(line / panel_lines)[k_tile];
            KTile& to = ring.stage[slot].b[piece];
            lab::tma_copy(&to.at(high, 0, 0), &from.at(high, line % panel_lines, 0), half_bytes, filled);
            lab::tma_copy(&to.at(low, 0, 0), &from.at(low, line % panel_lines, 0), half_bytes, filled);
        }
    }
}

// sums = 64 lines of `a`, from `top` on, times the first lines of `b`.
template <int Count>
__device__ __forceinline__ void multiply_k_tiles(float (&sums)[Count], const KTile& a, int top,
                                                 const KTile& b) {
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

template <class T>
__device__ __forceinline__ void consume(Sums<T::piece> (&totals)[T::pieces], Ring<T> ring, int k_tiles,
                                        int top) {
    Sums<T::piece> sums = {};
    for (int k_tile = 0; k_tile < k_tiles; k_tile++) {
        const int slot = k_tile % T::stages;
        ring.filled[slot].wait(k_tile / T::stages % 2);
#pragma unroll
        for (int piece = 0; piece < T::pieces; piece++) {
            multiply_k_tiles(sums, ring.stage[slot].a, top, ring.stage[slot].b[piece]);
            if (piece == T::pieces - 1 && threadIdx.x % 32 == 0) ring.emptied[slot].arrive();
#pragma unroll
            for (int i = 0; i < T::piece / 2; i++) totals[piece][i] += sums[i];
        }
    }
}

template <class T>
__global__ void __launch_bounds__(threads, 1) wgmma_kernel(SplitMatrix a, SplitMatrix b, Operands operands) {
    extern __shared__ __align__(128) KTile k_tiles[];
    __shared__ lab::MBarrier filled[T::stages], emptied[T::stages];
    const Ring<T> ring{reinterpret_cast<typename T::Stage*>(k_tiles), filled, emptied};
    if (threadIdx.x < T::stages) {
        filled[threadIdx.x].initialise(1);
        emptied[threadIdx.x].initialise(consumers * warpgroup_threads / 32);
    }
    __syncthreads();  // the barriers are ready
    lab::wait_for_previous_kernel();

    const lab::Extent tiles = T::tiles(operands.n);
    const Tile tile = swizzled_tile(blockIdx.x, tiles.y, tiles.x);
    // The shuffle tells the compiler that a warp agrees on this, so that addresses stay in uniform registers.
    const int warpgroup = __shfl_sync(0xffffffff, threadIdx.x / warpgroup_threads, 0);
    if (warpgroup == 0) {
        lab::shrink_registers_to<40>();
        if (threadIdx.x == 0) produce(ring, a, b, tile);
    } else {
        lab::grow_registers_to<232>();  // for up to 128 totals and 64 sums
        const int top = (warpgroup - 1) * warpgroup_rows;
        Sums<T::piece> totals[T::pieces] = {};
        consume(totals, ring, a.panel_k_tiles, top);

        constexpr int columns = T::pieces * T::piece;
        const int row = tile.row * panel_lines + top + threadIdx.x % warpgroup_threads / 32 * 16;
#pragma unroll
        for (int j = 0; j < columns; j += 8)
            store_sums(&totals[j / T::piece][j % T::piece / 2], row, tile.column * columns + j, a, b,
                       operands);
    }
}

#else

template <class T>
__global__ void wgmma_kernel(SplitMatrix, SplitMatrix, Operands) {
    __trap();
}

#endif

template <class T>
int count_tiles(int n) {
    return T::tiles(n).x * T::tiles(n).y;
}

template <class T>
lab::Launch launch(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const int blocks = count_tiles<T>(operands.n);
    constexpr int shared_bytes = T::stages * sizeof(typename T::Stage);
    CUDA_CHECK(
        cudaFuncSetAttribute(wgmma_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    lab::launch_dependent(wgmma_kernel<T>, blocks, threads, shared_bytes, a, b, operands);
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

// Wide tiles ask less of the L2 cache, and narrow ones spread a small product over more multiprocessors.
lab::Launch multiply_with_wgmma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const int multiprocessors = lab::device::multiprocessors();
    if (count_tiles<Tiling<64>>(operands.n) <= multiprocessors) return launch<Tiling<64>>(a, b, operands);
    if (count_tiles<Tiling<128>>(operands.n) <= multiprocessors) return launch<Tiling<128>>(a, b, operands);
    return launch<Tiling<256>>(a, b, operands);
}

}  // namespace matmul::tensor
