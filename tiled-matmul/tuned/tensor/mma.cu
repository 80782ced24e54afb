// The product of split operands with mma, which every card from sm_80 on has. A block makes 128 by 128
// elements, and each of its four warps 128 by 32. On an A100 two blocks share a multiprocessor, so one
// computes while the other waits.
//
// As in 3xTF32, (high + low) * (high + low) is taken as three products; low * low is too small to matter. A
// tensor core cuts off the bits that do not fit its sum, so over a long k the errors would pile up on one
// side. Each k-tile is therefore summed from 0, small products first, and then added to the total by an
// ordinary rounded addition.
//
// A multistage pipeline fetches k-tiles two ahead, and double buffering loads the fragments one step ahead.
// The copies are spread over the loop, since a burst of them would hold up the loads of fragments.
#include "../block_swizzle.h"
#include "common/device/async_copy.h"
#include "common/device/device.h"
#include "fragments.cuh"
#include "kernels.h"
#include "results.cuh"

namespace matmul::tensor {
namespace {

constexpr int warps = 4, threads = 32 * warps;

// A warp reads only the lines of B that it fetched itself, and all at once. So B needs a stage less than A,
// and two blocks fit an A100.
struct Rings {
    KTile a[3], b[2];
};

// A few tiles that are left over would keep most of the card idle. Those are cut into slices, a block for
// each.
struct Cut {
    int whole_tiles, slices;
};

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

constexpr int warp_columns = panel_lines / warps;
constexpr int across = warp_columns / 8;  // a warp's pieces of 16 by 8 in a row

// Goes along a panel. A warp copies both halves of 32 lines, in eight pieces for each k-tile.
class Fetcher {
  public:
    static constexpr int pieces = 8;

    __device__ explicit Fetcher(const KTile* panel) : from_(own_octet(*panel)) {}

    __device__ __forceinline__ void fetch(KTile& to, int piece) const {
        const int offset = KTile::offset(Half(piece / 4), 0) + piece % 4 * 32;
        lab::async_copy<sizeof(Octet)>(own_octet(to) + offset, from_ + offset);
    }

    // Fetching the last k-tile again is cheaper than a test of each copy.
    __device__ __forceinline__ void move_on(bool has_next) {
        from_ += has_next ? sizeof(KTile) / sizeof(Octet) : 0;
    }

  private:
    template <class T>
    __device__ static auto own_octet(T& k_tile) -> decltype(&k_tile.at(high, 0, 0)) {
        return &k_tile.at(high, 0, 0) + (threadIdx.x / 32 * 128 + threadIdx.x % 32);
    }

    const Octet* from_;
};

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
    multiply(high, low);
    multiply(low, high);
    multiply(high, high);
#pragma unroll
    for (int s = 0; s < 4 * across; s++) totals[s / 4][s % 4] += sums[s / 4][s % 4];
}

// These rows of a tile, from `top` on.
template <int Rows>
__device__ __forceinline__ void multiply_rows(const SplitMatrix& a, const SplitMatrix& b,
                                              const Operands& operands, Tile tile, int top) {
    constexpr int down = Rows / 16, pieces_a_step = Fetcher::pieces / down;
    extern __shared__ Rings shared[];
    Rings& rings = shared[0];
    // The shuffle tells the compiler that a warp agrees on this, so that addresses stay in uniform registers.
    const int left = __shfl_sync(~0u, threadIdx.x / 32, 0) * warp_columns;

    Fetcher of_a(a.panel(tile.row)), of_b(b.panel(tile.column));
    const auto fetch = [&](int a_stage, int b_stage, int step) {
#pragma unroll
        for (int piece = step * pieces_a_step; piece < (step + 1) * pieces_a_step; piece++) {
            of_a.fetch(rings.a[a_stage], piece);
            of_b.fetch(rings.b[b_stage], piece);
        }
    };
    const auto finish_fetch = [&](bool has_next) {
        lab::async_commit();
        of_a.move_on(has_next);
        of_b.move_on(has_next);
    };
#pragma unroll
    for (int k = 0; k < 2; k++) {
#pragma unroll
        for (int step = 0; step < down; step++) fetch(k, k, step);
        finish_fetch(k + 1 < a.panel_k_tiles);
    }

    float totals[down][across][4] = {};
    AFragment a_lines[2][2];
    BFragment b_lines[across][2];
    int a_current = 0, a_vacant = 2, b_current = 0;
    const auto load_b = [&] {
#pragma unroll
        for (int j = 0; j < across; j++) load_halves(b_lines[j], rings.b[b_current], left, 8 * j);
        __syncwarp();  // so the warp's part of that stage is vacant
    };
    lab::async_wait<1>();
    __syncthreads();  // the first k-tile is whole
    load_halves(a_lines[0], rings.a[0], top, 0);
    load_b();
#pragma unroll 1
    for (int k_tiles_left = a.panel_k_tiles; k_tiles_left > 0; k_tiles_left--) {
#pragma unroll
        for (int i = 0; i < down; i++) {
            fetch(a_vacant, b_current, i);
            if (i == down - 1) {
                finish_fetch(k_tiles_left > 3);
                lab::async_wait<1>();
                __syncthreads();  // the next k-tile is whole, and everyone has this one's last fragments
                a_vacant = a_current;
                a_current = a_current == 2 ? 0 : a_current + 1;
            }
            load_halves(a_lines[(i + 1) % 2], rings.a[a_current], top, 16 * ((i + 1) % down));
            add_products(totals[i], a_lines[i % 2], b_lines);
        }
        b_current ^= 1;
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

__global__ void __launch_bounds__(threads, 2)
    mma_kernel(SplitMatrix a, SplitMatrix b, Operands operands, Cut cut) {
    const int panels = lab::ceil_div(operands.n, panel_lines), slice = int(blockIdx.x) - cut.whole_tiles;
    if (slice < 0)
        return multiply_rows<panel_lines>(a, b, operands, swizzled_tile(blockIdx.x, panels, panels), 0);
    const Tile tile = swizzled_tile(cut.whole_tiles + slice / cut.slices, panels, panels);
    const int top = slice % cut.slices * panel_lines / cut.slices;
    if (cut.slices == 2) return multiply_rows<panel_lines / 2>(a, b, operands, tile, top);
    multiply_rows<panel_lines / 4>(a, b, operands, tile, top);
}

#else

__global__ void mma_kernel(SplitMatrix, SplitMatrix, Operands, Cut) { __trap(); }

#endif

}  // namespace

bool has_mma() {
    if (lab::device::is_host_build()) return false;
    cudaFuncAttributes attributes{};
    CUDA_CHECK(cudaFuncGetAttributes(&attributes, mma_kernel));
    return attributes.ptxVersion >= 80;  // a new card can also run code that was built for an old one
}

lab::Launch multiply_with_mma(const SplitMatrix& a, const SplitMatrix& b, const Operands& operands) {
    const int panels = lab::ceil_div(operands.n, panel_lines), tiles = panels * panels;
    const int multiprocessors = lab::device::multiprocessors(), left_over = tiles % multiprocessors;
    const int slices = 4 * left_over <= multiprocessors ? 4 : 2 * left_over <= multiprocessors ? 2 : 1;
    const Cut cut{slices > 1 ? tiles - left_over : tiles, slices};
    const int blocks = tiles + left_over * (slices - 1);
    constexpr int shared_bytes = sizeof(Rings);
    CUDA_CHECK(cudaFuncSetAttribute(mma_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    mma_kernel<<<blocks, threads, shared_bytes>>>(a, b, operands, cut);
    check_launches();
    return {{blocks, 1}, {threads, 1}};
}

}  // namespace matmul::tensor
