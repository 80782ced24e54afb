// The pipeline of pipeline.cuh on narrow strips, for sm_80 and later. The stages keep in step by barriers of
// the whole block, and take turns to fetch and store. A margin of ghost cells around the plate repeats its
// far edges, so nothing wraps here.
#include "common/device/async_copy.h"
#include "common/device/dependent_launch.h"
#include "common/device/device.h"
#include "pipeline.cuh"
#include "streams.h"

namespace stencil {
namespace {

constexpr int threads = stages * lanes;

// A turn has two parts with a barrier after each. Odd stages run one part behind even ones, so the two ends
// of a ring are always in different parts of it.
constexpr int first_part = 3;

// How far the row being stored is behind the row being fetched, where a turn starts: one row for each step
// and each stage, a turn for each pair of stages, and the part that is fetched ahead.
constexpr int lag = strip_steps + stages + stages / 2 * turn + first_part;
static_assert(lag + halo == filling_rows);

// A place in the stream.
struct Cursor {
    int strip, row;

    __device__ void move_a_turn(Stream stream) {
        row += turn;
        if (row < stream.strip_rows) return;
        row -= stream.strip_rows;
        strip++;
    }
};

// Like __syncthreads, but the warps may wait at different places in the code.
#ifdef __CUDACC__
__device__ __forceinline__ void meet() { asm volatile("barrier.sync 0;" ::: "memory"); }
#else  // the executor's bare barrier, which `check` does not hold to one turn of a loop
__device__ __noinline__ void meet() { cuda_host::via::meet_block(false); }
#endif

// A warp moves a row 64 cells at a time. The pointers are to the lane's first pair.
template <int Width>
__device__ __forceinline__ void start_fetch(double* to, const double* from) {
#pragma unroll
    for (int x = 0; x < Width; x += 2 * lanes) lab::async_copy<16>(to + x, from + x);
    lab::async_commit();
}

// Where a row ends in the middle of a pair, the other half lands in the margin.
template <int Core>
__device__ __forceinline__ void store_core(double* to, const double* from, int cells_left) {
    auto* pairs = reinterpret_cast<double2*>(to);
#ifdef __CUDA_ARCH__
    // Unless the address is hidden from it, nvcc works it out again for each store, each in a branch.
    asm("" : "+l"(pairs));
    __builtin_assume(__isGlobal(pairs));
#endif
#pragma unroll
    for (int x = 0; x < Core; x += 2 * lanes) {
        if (x < cells_left) pairs[x / 2] = *reinterpret_cast<const double2*>(from + x);
    }
}

// `from` and `to` point at the first strip's corner, in the margin.
template <int Width>
__device__ __forceinline__ void walk_down(const double* __restrict__ from, double* __restrict__ to,
                                          Layout layout, Stream stream, int block) {
    constexpr int columns = Width / lanes, core = Width - 2 * halo;
    extern __shared__ double2 shared[];
    auto* const rings = reinterpret_cast<double(*)[turn][Width]>(shared);

    // Warps w and w + 4 share a scheduler. As an even and an odd stage they have seven rows between any two
    // barriers, and as an early and a late one they rest at different times while the pipeline fills and
    // drains. The shuffle tells the compiler that all lanes agree, which frees registers.
    const int lane = threadIdx.x % lanes, warp = __shfl_sync(whole_warp, threadIdx.x / lanes, 0);
    const int pair = warp % 4, odd = warp / 4, stage = odd ? stages - 1 - 2 * pair : 2 * pair;

    // During its short part, each warp fetches a row and stores a row, in the parts of the outer rings that
    // the outer stages are not using. One warp has no row to fetch, and one has none to store.
    const int fetch_slot = odd ? pair : first_part + pair, store_slot = odd ? first_part + pair : pair;
    const bool fetches = !odd || pair < first_part, stores = odd || pair < first_part;
    const long start = long(block) * stream.share;
    const int strip = int(start / stream.strip_rows), row = int(start % stream.strip_rows);
    Cursor fetch{strip, row + fetch_slot + odd * turn - first_part - turn};
    Cursor store{strip, row + store_slot - lag - turn};
    double* const inbox = rings[0][fetch_slot] + 2 * lane;
    const double* const outbox = rings[stages][store_slot] + halo + 2 * lane;
    from += 2 * lane;
    to += halo + 2 * lane;

    // The values of `stored` at which the first and the last row that matter reach this stage. In the turns
    // that hold those it also works on rubbish, which is never stored.
    const int first_needed = (2 * stage_steps + 1) * stage + stage / 2 * turn + first_part - lag - halo;
    const int last_needed = first_needed + stream.share + 2 * (halo - stage_steps * stage);
    double rows[turn][columns] = {};
    lab::wait_for_previous_kernel();
    if (odd) meet();
#pragma unroll 1
    for (int stored = -lag - halo; stored < stream.share; stored += turn) {
        fetch.move_a_turn(stream);
        store.move_a_turn(stream);
        if (fetches && stored < stream.share + halo - lag + first_part) {
            const long at = fetch.row * layout.pitch + min(fetch.strip, stream.strips - 1) * core;
            start_fetch<Width>(inbox, from + at);
        }
        if (stores && unsigned(stored + store_slot) < unsigned(stream.share) &&
            unsigned(store.row - halo) < unsigned(layout.size.y) && store.strip < stream.strips) {
            const int x = store.strip * core;
            store_core<core>(to + (store.row * layout.pitch + x), outbox,
                             min(layout.size.x - x, core) - 2 * lane);
        }
        if (stored + turn <= first_needed || stored > last_needed) {
            lab::async_wait<0>();
            meet();
            meet();
            continue;
        }
#pragma unroll
        for (int slot = 0; slot < turn; slot++) {
            // A row's first steps are taken as soon as it is in, which keeps the trade away from the barrier.
            constexpr int at_once = Width == narrow_strip ? 2 : 1;
#pragma unroll
            for (int step = at_once; step < stage_steps; step++) take_step(rows, slot, step);
            trade(rows[(slot + 1) % turn], rings[stage + 1][slot] + lane * columns,
                  rings[stage][slot] + lane * columns);
#pragma unroll
            for (int step = 0; step < at_once; step++) take_step(rows, slot + 1, step);

            if (slot == first_part - 1) lab::async_wait<0>();
            if (slot == first_part - 1 || slot == turn - 1) meet();  // each ring's parts change hands
        }
    }
    if (!odd) meet();
}

__global__ void __launch_bounds__(threads, 1)
    temporal_blocking(const double* __restrict__ from, double* __restrict__ to, Layout layout,
                      Streams streams) {
    const bool in_main = int(blockIdx.x) < streams.main.blocks;
    const Stream stream = in_main ? streams.main : streams.rest;
    const int block = blockIdx.x - (in_main ? 0 : streams.main.blocks);
#ifdef CUDA_HOST_WATCHED
    // `check` cannot know that the rubbish is thrown away. On a card, clearing it would spill registers.
    extern __shared__ double2 shared[];
    for (int i = threadIdx.x; i < (stages + 1) * turn * stream.width / 2; i += threads) shared[i] = {0, 0};
    __syncthreads();  // the rings are cleared
#endif
    from += stream.left;
    to += stream.left;
    layout.size.x -= stream.left;
    if (stream.width == narrow_strip) return walk_down<narrow_strip>(from, to, layout, stream, block);
    walk_down<thin_strip>(from, to, layout, stream, block);
}

}  // namespace

size_t strip_shared_bytes(int width) { return sizeof(double) * (stages + 1) * turn * width; }

lab::Launch narrow_strips_shape(Extent size) {
    return {{make_streams(size, narrow_strip, lab::device::multiprocessors()).blocks(), 1}, {threads, 1}};
}

void launch_narrow_strips(double* from, double* to, Layout layout) {
    launch_fill_margin(from, layout);
    const Streams streams = make_streams(layout.size, narrow_strip, lab::device::multiprocessors());
    const long corner = halo * layout.pitch + halo;
    const int bytes = int(strip_shared_bytes(narrow_strip));
    CUDA_CHECK(cudaFuncSetAttribute(temporal_blocking, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    lab::launch_dependent(temporal_blocking, streams.blocks(), threads, bytes, from - corner, to - corner,
                          layout, streams);
}

}  // namespace stencil
