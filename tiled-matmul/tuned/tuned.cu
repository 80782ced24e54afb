// The `tuned` engine: the sizes of its tiles, and the choice among them.
#include "tuned.h"

#include "common/device/device.h"
#include "kernel.cuh"

namespace matmul::tuned {
namespace {

struct SmallSizes {
    static constexpr int rows = 32, columns = 64;
    static constexpr int thread_rows = 4, thread_columns = 4;
    static constexpr int threads_along_a = 8, blocks_at_once = 4;
};

struct MediumSizes {
    static constexpr int rows = 64, columns = 128;
    static constexpr int thread_rows = 8, thread_columns = 8;
    static constexpr int threads_along_a = 8, blocks_at_once = 3;
};

struct LargeSizes {
    static constexpr int rows = 128, columns = 256;
    static constexpr int thread_rows = 16, thread_columns = 8;
    static constexpr int threads_along_a = 4, blocks_at_once = 1;
};

using Small = Tiling<SmallSizes>;
using Medium = Tiling<MediumSizes>;
using Large = Tiling<LargeSizes>;

// What an element of a large tile costs beside one of a medium tile, measured on an H100.
constexpr double large_cost = 0.97;

template <class T>
constexpr int shared_bytes = stages * sizeof(KTile<T>);

template <class T>
__global__ void __launch_bounds__(T::threads, T::blocks_at_once) kernel(Operands operands, StreamK schedule) {
    extern __shared__ float4 ring[];
    multiply_tile<T>(operands, schedule, reinterpret_cast<KTile<T>*>(ring));
}

template <class T>
int tile_count(int n) {
    return lab::ceil_div(n, T::rows) * lab::ceil_div(n, T::columns);
}

// Tiles at the edge cost as much as the others.
template <class T>
double elements_computed(int n) {
    return double(tile_count<T>(n)) * T::rows * T::columns;
}

// A whole wave, or as many tiles as give each multiprocessor an equal share.
template <class T>
int tiles_to_split(int n, int multiprocessors) {
    return std::min(tile_count<T>(n) / multiprocessors, T::blocks_at_once) * multiprocessors;
}

template <class T>
lab::Launch launch(const Operands& operands, int split_tiles, unsigned* tickets, int* head_done) {
    const int tiles = tile_count<T>(operands.n);
    const StreamK schedule{tiles, operands.n > T::depth ? std::min(split_tiles, tiles) : 0, tickets,
                           head_done};
    const int blocks = schedule.tiles + schedule.split_tiles;
    constexpr int bytes = shared_bytes<T>;
    if constexpr (bytes > 48 * 1024) {  // only with permission, which cards before sm_70 do not give
        CUDA_CHECK(cudaFuncSetAttribute(kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
    }
    kernel<T><<<blocks, T::threads, bytes>>>(operands, schedule);
    check_launches();
    return {{blocks, 1}, {T::threads, 1}};
}

}  // namespace

bool fits(TileSize size) {
    return size != TileSize::large || lab::device::shared_memory_per_block() >= size_t(shared_bytes<Large>);
}

Plan plan_for(int n) {
    const int multiprocessors = lab::device::multiprocessors();
    if (fits(TileSize::large) && tile_count<Large>(n) >= multiprocessors &&
        large_cost * elements_computed<Large>(n) < elements_computed<Medium>(n)) {
        return {TileSize::large, tiles_to_split<Large>(n, multiprocessors)};
    }
    if (4 * tile_count<Medium>(n) >= 3 * multiprocessors) {
        return {TileSize::medium, tiles_to_split<Medium>(n, multiprocessors)};
    }
    return {TileSize::small, 0};
}

Product::Product(Plan plan) : plan_(plan), tickets_(1), head_done_(plan.split_tiles + 1) {
    tickets_.clear();
    head_done_.clear();
}

lab::Launch Product::multiply(const Operands& operands) const {
    const auto chosen = plan_.size == TileSize::large    ? launch<Large>
                        : plan_.size == TileSize::medium ? launch<Medium>
                                                         : launch<Small>;
    return chosen(operands, plan_.split_tiles, tickets_.get(), head_done_.get());
}

}  // namespace matmul::tuned

namespace matmul {

DeviceRun multiply_tuned(const Problem& problem, float* out) {
    DeviceOperands operands(problem.n);
    const tuned::Product product(tuned::plan_for(problem.n));
    const double copy_in = operands.upload(problem);

    // A kernel is loaded at its first launch. Let that happen on one tile, before the clock starts.
    Operands corner = operands.get();
    corner.n = 1;
    product.multiply(corner);

    GpuTimer timer;
    const lab::Launch launch = product.multiply(operands.get());
    const double seconds = timer.seconds();
    return {seconds, copy_in + operands.download(out), launch};
}

double tuned_device_bytes(int n) { return DeviceOperands::bytes(n); }

}  // namespace matmul
