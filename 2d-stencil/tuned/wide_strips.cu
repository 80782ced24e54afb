// The pipeline of pipeline.cuh on wide strips, for an H100. No warp waits for the whole block. Each row of a
// ring is a slot, and a stage has a gate for each, which its two neighbours open:
//
//     stage s - 1  --- has filled the slot --->  gate of stage s  <--- has emptied the slot ---  stage s + 1
//
// So the warps drift apart by a few rows, and while one waits, the other on its scheduler computes. Four more
// warps give their registers to the stages, and only tell the Tensor Memory Accelerator (TMA) which rows to
// copy: two fetch, and two store.
#include "common/device/dependent_launch.h"
#include "common/device/device.h"
#include "pipeline.cuh"
#include "streams.h"

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "common/device/hopper.h"
#endif

namespace stencil {
namespace {

constexpr int threads = (stages + 4) * lanes;

// The TMA copies whole pairs of cells. A plate of odd width, or one that a strip would go round more than
// once, gets ghost cells in its margin. Any other is wrapped as it is fetched.
HOST_DEVICE constexpr bool needs_margin(Extent size) {
    return size.x % 2 != 0 || size.x < wide_strip || size.y < halo;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

// The fetcher is the neighbour before stage 0, and the storer the one after the last stage.
constexpr int fetcher = -1, storer = stages;
__shared__ lab::MBarrier all_gates[stages + 2][turn];
__device__ __forceinline__ lab::MBarrier* gates_of(int stage) { return all_gates[stage - fetcher]; }

__device__ __forceinline__ double* slot_of(int width, int ring, int slot) {
    extern __shared__ double2 shared[];
    return reinterpret_cast<double*>(shared) + (ring * turn + slot) * width;
}

// A gate counts 32 arrivals from a stage, one for each lane, 32 from the storer and one from the fetcher.
__device__ __forceinline__ void prepare_gates() {
    const int stage = int(threadIdx.x) / turn + fetcher, slot = threadIdx.x % turn;
    const bool has_two_neighbours = stage > fetcher && stage < storer;
    if (stage <= storer)
        gates_of(stage)[slot].initialise(lanes + (stage == 0 ? 1 : has_two_neighbours ? lanes : 0));
    __syncthreads();                                                  // the gates are ready
    if (has_two_neighbours) gates_of(stage)[slot].arrive_for(lanes);  // the next ring starts empty
}

// A stage's first turn only fills its registers. So each stage has one turn less to do than the one before.
__device__ __forceinline__ int turns_of(int stage, Stream stream) {
    return lab::ceil_div(stream.share, turn) + stages - stage;
}

// What a stage needs during a turn.
struct Links {
    double* in;  // the lane's cells in the first slot
    lab::MBarrier *own, *before, *after;
    int parity;
};

// The slots are unrolled by recursion, since nvcc refuses to unroll a loop of this size.
template <int Width, int Slot = 0>
__device__ __forceinline__ void take_turn(double (&rows)[turn][Width / lanes], Links links) {
    take_step(rows, Slot, 2);
    // Counting the tries would cost registers. If a stage hangs, the storer's wait ends the kernel.
    while (!links.own[Slot].try_wait(links.parity)) continue;
    trade(rows[(Slot + 1) % turn], links.in + (turn + Slot) * Width, links.in + Slot * Width);
    take_step(rows, Slot + 1, 0);
    links.before[Slot].arrive();
    links.after[Slot].arrive();
    take_step(rows, Slot + 1, 1);
    if constexpr (Slot + 1 < turn) take_turn<Width, Slot + 1>(rows, links);
}

template <int Width>
__device__ __forceinline__ void compute(int stage, int turns) {
    constexpr int columns = Width / lanes;
    double rows[turn][columns] = {};
    // The shuffle keeps nvcc from working this out again in every turn.
    const int lane = threadIdx.x % lanes, first_cell = stage * turn * Width + lane * columns;
    double* const in = slot_of(Width, 0, 0) + __shfl_sync(whole_warp, first_cell, lane);

    // Nobody needs the first turn's rows, so there the stage frees their slots itself.
    Links links{in, gates_of(stage), gates_of(stage - 1), gates_of(stage), /*parity=*/0};
#pragma unroll 1
    for (; turns > 0; turns--) {
        take_turn<Width>(rows, links);
        links.after = gates_of(stage + 1);
        links.parity ^= 1;
    }
}

// Calls visit(turns done, slot, x, y) for the rows of a stream from `first` on, where x is the first column
// of the strip's core. Two threads share the job: one takes the even slots, and one the odd.
template <int Width, class Visit>
__device__ __forceinline__ void for_rows(Stream stream, long first, int turns, int odd, Visit visit) {
    constexpr int core = Width - 2 * halo;
    int x = stream.left + int(first / stream.strip_rows) * core, y = int(first % stream.strip_rows) - halo;
#pragma unroll 1
    for (int done = 0; done < turns; done++, y += turn) {
        if (y >= stream.strip_rows - halo) x += core, y -= stream.strip_rows;
#pragma unroll 1
        for (int slot = odd; slot < turn; slot += 2) {
            const bool in_next_strip = y + slot >= stream.strip_rows - halo;
            visit(done, slot, in_next_strip ? x + core : x,
                  y + slot - (in_next_strip ? stream.strip_rows : 0));
        }
    }
}

template <int Width>
__device__ __forceinline__ void fetch(const double* from, Layout layout, Stream stream, int block, int odd) {
    const Extent size = layout.size;
    const bool wraps = !needs_margin(size);
    const auto fetch_row = [&](int done, int slot, int x, int y) {
        x = (x < size.x ? x : 0) - halo;  // the last turns may lead past the last strip
        int cells = Width;
        if (wraps) {
            y += y < 0 ? size.y : y >= size.y ? -size.y : 0;
            x += x < 0 ? size.x : 0;
            cells = min(Width, size.x - x);
        }
        const double* const row = from + y * layout.pitch;
        double* const to = slot_of(Width, 0, slot);
        lab::MBarrier& filled = gates_of(0)[slot];
        if (done > 0) gates_of(fetcher)[slot].wait((done - 1) % 2);
        filled.arrive_expecting(Width * sizeof(double));
        lab::tma_copy(to, row + x, cells * sizeof(double), filled);
        if (cells < Width) lab::tma_copy(to + cells, row, (Width - cells) * sizeof(double), filled);
    };
    for_rows<Width>(stream, long(block) * stream.share, turns_of(0, stream), odd, fetch_row);
}

// Where a row ends in the middle of a pair, the other half lands in the margin.
template <int Width>
__device__ __forceinline__ void store(double* to, Layout layout, Stream stream, int block, int odd) {
    constexpr int core = Width - 2 * halo;
    const int right = min(stream.left + stream.strips * core, layout.size.x + layout.size.x % 2);
    const auto store_row = [&](int done, int slot, int x, int y) {
        gates_of(storer)[slot].wait(done % 2);
        if (done * turn + slot < stream.share && y >= 0 && y < layout.size.y && x < right) {
            lab::tma_store(to + y * layout.pitch + x, slot_of(Width, stages, slot) + halo,
                           min(core, right - x) * sizeof(double));
            lab::await_tma_stores();
        }
        gates_of(storer - 1)[slot].arrive_for(lanes);
    };
    for_rows<Width>(stream, long(block) * stream.share + halo, turns_of(storer, stream), odd, store_row);
}

template <int Width>
__device__ __forceinline__ void move_rows(const double* from, double* to, Layout layout, Stream stream,
                                          int block, int mover) {
    if (mover < 2) return fetch<Width>(from, layout, stream, block, mover);
    store<Width>(to, layout, stream, block, mover - 2);
}

__global__ void __launch_bounds__(threads, 1)
    gated_pipeline(const double* from, double* to, Layout layout, Streams streams) {
    prepare_gates();
    const bool in_main = int(blockIdx.x) < streams.main.blocks;
    // The shuffle tells the compiler that all lanes agree, which frees registers.
    const int warp = __shfl_sync(whole_warp, threadIdx.x / lanes, 0);
    if (warp < stages) {
        lab::grow_registers_to<240>();
        // Warps w and w + 4 share a scheduler. As an early and a late stage they rest at different times.
        const int stage = warp < 4 ? warp : stages + 3 - warp;
        if (in_main) return compute<wide_strip>(stage, turns_of(stage, streams.main));
        compute<thin_strip>(stage, turns_of(stage, streams.rest));
    } else {
        lab::shrink_registers_to<24>();
        lab::wait_for_previous_kernel();
        if (!lab::is_elected()) return;
        if (in_main) return move_rows<wide_strip>(from, to, layout, streams.main, blockIdx.x, warp - stages);
        move_rows<thin_strip>(from, to, layout, streams.rest, blockIdx.x - streams.main.blocks,
                              warp - stages);
    }
}

#else

__global__ void gated_pipeline(const double*, double*, Layout, Streams) { __trap(); }

#endif

}  // namespace

bool has_wide_strips() {
#ifdef BUILT_FOR_SM_90A
    return lab::device::compute_capability() == 90;
#else
    return false;
#endif
}

lab::Launch wide_strips_shape(Extent size) {
    return {{make_streams(size, wide_strip, lab::device::multiprocessors()).blocks(), 1}, {threads, 1}};
}

void launch_wide_strips(double* from, double* to, Layout layout) {
    if (needs_margin(layout.size)) launch_fill_margin(from, layout);
    const Streams streams = make_streams(layout.size, wide_strip, lab::device::multiprocessors());
    const int bytes = int(strip_shared_bytes(wide_strip));
    CUDA_CHECK(cudaFuncSetAttribute(gated_pipeline, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    lab::launch_dependent(gated_pipeline, streams.blocks(), threads, bytes, from, to, layout, streams);
}

}  // namespace stencil
