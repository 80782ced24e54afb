// Overlapped tiling (ghost zones), for small plates, where launches cost more than arithmetic. A block holds
// a tile in registers and advances it several steps. Wrong values creep in from the tile's edge, one cell a
// step, so only its core is kept:
//
//     +--------------+
//     |     halo     |      The cores cover the plate. A thread holds a patch of 4 x 9 cells. It gets
//     |  +--------+  |      the cells left and right of the patch by shuffle, and those above and below
//     |  |  core  |  |      through shared memory.
//
// If all blocks are on the card at once they stay there, as a persistent kernel, and renew their halos across
// a grid-wide barrier. It is a cooperative launch, which CUDA refuses unless they all fit.
#ifdef __CUDACC__
#include <cooperative_groups.h>
#endif

#include <array>

#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "kernels.h"
#include "rule.cuh"

namespace stencil {
namespace {

// One warp for each of an SM's four schedulers, with patches so large that most neighbours are a thread's
// own. Nine rows let 120 blocks cover the course's 512 x 512 with a halo of 10.
constexpr int across = 16, down = 8, threads = across * down;
constexpr int tile_columns = tile.x, tile_rows = tile.y;
constexpr int columns = tile_columns / across, rows = tile_rows / down;

using Patch = double[rows][columns];

// The first and last row of every patch. Adjacent threads use adjacent banks.
struct Edges {
    double first[down][columns][across], last[down][columns][across];
};

__device__ __forceinline__ void step(Patch& patch, Edges& edges) {
    const int tx = threadIdx.x, ty = threadIdx.y;
#pragma unroll
    for (int x = 0; x < columns; x++) {
        edges.first[ty][x][tx] = patch[0][x];
        edges.last[ty][x][tx] = patch[rows - 1][x];
    }
    // The inner rows need no edges, so half of them hide the stores' latency and half the loads'.
    Patch next;
#pragma unroll
    for (int y = 1; y < rows / 2; y++) update_row(next[y], patch[y - 1], patch[y], patch[y + 1]);

    __syncthreads();  // all edges are written; the next step writes other ones, so one barrier is enough
    double above[columns], below[columns];
#pragma unroll
    for (int x = 0; x < columns; x++) {
        above[x] = edges.last[max(ty - 1, 0)][x][tx];
        below[x] = edges.first[min(ty + 1, down - 1)][x][tx];
    }
#pragma unroll
    for (int y = rows / 2; y < rows - 1; y++) update_row(next[y], patch[y - 1], patch[y], patch[y + 1]);
    update_row(next[0], above, patch[0], patch[1]);
    update_row(next[rows - 1], patch[rows - 2], patch[rows - 1], below);

#pragma unroll
    for (int cell = 0; cell < rows * columns; cell++) {
        patch[cell / columns][cell % columns] = next[cell / columns][cell % columns];
    }
}

__device__ __forceinline__ void advance(Patch& patch, int steps) {
    __shared__ Edges edges[2];
#pragma unroll 1
    for (; steps >= 2; steps -= 2) {
        step(patch, edges[0]);
        step(patch, edges[1]);
    }
    if (steps == 1) step(patch, edges[0]);
}

// Where a patch's rows, or its columns, lie.
template <int Count>
struct Lines {
    int on_plate[Count];
    bool in_core[Count];
    bool near_edge[Count];  // of the core: some other tile has it in its halo
    bool tile_wraps;

    __device__ Lines(int size, int tile_size, int halo, int block, int thread) {
        const int start = block * (tile_size - 2 * halo), core = min(tile_size - 2 * halo, size - start);
        tile_wraps = start < halo || size - start < tile_size - halo;
        const long first = long(start) + thread * Count - halo;
        int line = first >= 0 && first < size ? int(first) : wrap(first, size);
#pragma unroll
        for (int i = 0; i < Count; i++) {
            const int from_core = thread * Count + i - halo;
            on_plate[i] = line;
            in_core[i] = from_core >= 0 && from_core < core;
            near_edge[i] = from_core < halo || from_core >= core - halo;
            line = line == size - 1 ? 0 : line + 1;
        }
    }
};

enum class Part { all, core, rim, halo };  // the rim is the outer part of the core

// A thread's patch in device memory.
class Place {
  public:
    // The grid has one dimension, since a plate may have more than 65535 rows of tiles.
    __device__ Place(Layout layout, int halo, int tiles_across)
        : x_(layout.size.x, tile_columns, halo, blockIdx.x % tiles_across, threadIdx.x),
          y_(layout.size.y, tile_rows, halo, blockIdx.x / tiles_across, threadIdx.y),
          pitch_(layout.pitch),
          in_pairs_(pitch_ % 2 == 0 && (layout.size.x % 2 == 0 || !x_.tile_wraps)) {}

    __device__ __forceinline__ void load(Part part, Patch& patch, const double* from) const {
        if (in_pairs_)
            return each<2>(part, [&](int y, int x, long at) { load_pair(&patch[y][x], from + at); });
        each<1>(part, [&](int y, int x, long at) { patch[y][x] = from[at]; });
    }

    __device__ __forceinline__ void store(Part part, const Patch& patch, double* to) const {
        if (in_pairs_)
            return each<2>(part, [&](int y, int x, long at) { store_pair(to + at, &patch[y][x]); });
        each<1>(part, [&](int y, int x, long at) { to[at] = patch[y][x]; });
    }

  private:
    template <int Stride, class Visit>
    __device__ __forceinline__ void each(Part part, Visit visit) const {
#pragma unroll
        for (int y = 0; y < rows; y++) {
#pragma unroll
            for (int x = 0; x < columns; x += Stride) {
                const bool core = y_.in_core[y] && x_.in_core[x];
                const bool rim = core && (y_.near_edge[y] || x_.near_edge[x]);
                if (part == Part::all || (part == Part::core ? core : part == Part::rim ? rim : !core)) {
                    visit(y, x, y_.on_plate[y] * pitch_ + x_.on_plate[x]);
                }
            }
        }
    }

    Lines<columns> x_;
    Lines<rows> y_;
    long pitch_;
    bool in_pairs_;  // an odd width parts the pairs of a tile that wraps
};

// Three blocks an SM, so that one computes while the others load and store.
__global__ void __launch_bounds__(threads, 3)
    overlapped_tiling(const double* from, double* to, Layout layout, int halo, int tiles_across, int steps) {
    const Place place(layout, halo, tiles_across);
    Patch patch;
    place.load(Part::all, patch, from);
    advance(patch, steps);
    place.store(Part::core, patch, to);
}

#ifdef __CUDACC__
__global__ void __launch_bounds__(threads)
    persistent_tiling(double* from, double* to, Layout layout, int halo, int tiles_across, int steps) {
    const Place place(layout, halo, tiles_across);
    Patch patch;
    place.load(Part::all, patch, from);
    for (;; steps -= halo) {
        advance(patch, min(steps, halo));
        if (steps <= halo) break;
        place.store(Part::rim, patch, to);
        cooperative_groups::this_grid().sync();  // all rims are in `to`, and no block still reads `from`
        place.load(Part::halo, patch, to);
        double* const free = from;
        from = to;
        to = free;
    }
    place.store(Part::core, patch, to);
}
#endif

int count_tiles(int size, int tile_size, int halo) { return lab::ceil_div(size, tile_size - 2 * halo); }

}  // namespace

lab::Launch tiles_shape(Extent size, int halo) {
    const long tiles = long(count_tiles(size.x, tile.x, halo)) * count_tiles(size.y, tile.y, halo);
    return {{int(std::min<long>(tiles, lab::max_grid_x)), 1},
            {across, down}};  // no plan comes near the limit
}

void launch_tiles(double* from, double* to, Layout layout, int halo, int steps) {
    overlapped_tiling<<<tiles_shape(layout.size, halo).grid.x, dim3(across, down)>>>(
        from, to, layout, halo, count_tiles(layout.size.x, tile.x, halo), steps);
}

#ifdef __CUDACC__
int most_resident_tiles() {
    int offered = 0, per_multiprocessor = 0;
    CUDA_CHECK(cudaDeviceGetAttribute(&offered, cudaDevAttrCooperativeLaunch, 0));
    CUDA_CHECK(
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_multiprocessor, persistent_tiling, threads, 0));
    return offered != 0 ? per_multiprocessor * lab::device::multiprocessors() : 0;
}

void launch_resident_tiles(double* from, double* to, Layout layout, int halo, int steps) {
    int tiles_across = count_tiles(layout.size.x, tile.x, halo);
    std::array<void*, 6> arguments{&from, &to, &layout, &halo, &tiles_across, &steps};
    CUDA_CHECK(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(persistent_tiling),
                                           tiles_shape(layout.size, halo).grid.x, dim3(across, down),
                                           arguments.data(), 0, nullptr));
}
#else
// The host executor runs a few blocks at a time, so there the end of a launch is the only grid-wide barrier.
int most_resident_tiles() { return 0; }

void launch_resident_tiles(double* from, double* to, Layout layout, int halo, int steps) {
    for (; steps > 0; steps -= halo) {
        launch_tiles(from, to, layout, halo, std::min(steps, halo));
        std::swap(from, to);
    }
}
#endif

}  // namespace stencil
