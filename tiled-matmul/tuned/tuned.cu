// The `tuned` engine: the sizes of its tiles, and the choice among them.
#include "tuned.h"

#include "common/device/device.h"
#include "kernel.cuh"

namespace matmul::tuned {
namespace {

using Small = Tiling<32, 64, 16, 4, 4, 4>;
using Medium = Tiling<64, 128, 16, 8, 8, 3>;
using Large = Tiling<128, 128, 8, 8, 16, 2>;

template <class T>
__global__ void __launch_bounds__(T::threads, T::blocks_at_once) kernel(Operands operands, Relay relay) {
    __shared__ Slab<T> ring[stages];
    multiply_leg<T>(operands, relay, ring);
}

template <class T>
int tile_count(int n) {
    return lab::ceil_div(n, T::rows) * lab::ceil_div(n, T::columns);
}

template <class T>
lab::Launch launch(const Operands& operands, int relayed_tiles, int* batons) {
    const int tiles = tile_count<T>(operands.n);
    const Relay relay{tiles, operands.n > T::depth ? std::min(relayed_tiles, tiles) : 0, batons};
    const int blocks = relay.tiles + relay.relayed;
    kernel<T><<<blocks, T::threads>>>(operands, relay);
    check_launches();
    return {{blocks, 1}, {T::threads, 1}};
}

}  // namespace

Plan plan_for(int n) {
    const int multiprocessors = lab::device::multiprocessors(),
              wave = multiprocessors * Large::blocks_at_once;
    if (tile_count<Large>(n) >= wave) return {TileSize::large, wave};
    return {2 * tile_count<Medium>(n) > multiprocessors ? TileSize::medium : TileSize::small, 0};
}

Product::Product(Plan plan) : plan_(plan), batons_(plan.relayed_tiles + 1) { batons_.clear(); }

lab::Launch Product::multiply(const Operands& operands) const {
    const auto chosen = plan_.size == TileSize::large    ? launch<Large>
                        : plan_.size == TileSize::medium ? launch<Medium>
                                                         : launch<Small>;
    return chosen(operands, plan_.relayed_tiles, batons_.get());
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
