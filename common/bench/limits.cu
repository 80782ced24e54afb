// The card's limits: a large copy, and loops of one instruction with nothing else in them.
#include "common/bench/bench.h"
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"

namespace lab::bench {
namespace {

constexpr int chains = 8;  // independent values a thread, so that none waits for the last result
constexpr int rounds = 16384;
constexpr int threads = 256;

// The register file cannot feed an FFMA three fresh registers in every cycle, so this one reads only one.
__device__ float operate(float a, float /*unused*/, float /*unused*/) { return fmaf(a, a, -1.5f); }
__device__ double operate(double a, double b, double /*unused*/) { return a + b; }
__device__ unsigned operate(unsigned a, unsigned b, unsigned c) { return a ^ (b & c); }

// Integers are fed by their neighbours, or the compiler would fold two rounds into one.
template <class T>
__global__ void repeat_operation(T* out, T first) {
    T values[chains];
#pragma unroll
    for (int i = 0; i < chains; i++) values[i] = first * T(threadIdx.x + i);
#pragma unroll 64
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < chains; i++) {
            values[i] = operate(values[i], values[(i + 1) % chains], values[(i + 3) % chains]);
        }
    }
    T sum = 0;
#pragma unroll
    for (int i = 0; i < chains; i++) sum += values[i];
    out[blockIdx.x * threads + threadIdx.x] = sum;
}

template <class T>
double operations_per_second(T first) {
    const int blocks = 8 * device::multiprocessors();
    DeviceBuffer<T> out(size_t(blocks) * threads);
    return double(blocks) * threads * chains * rounds / median_seconds([&] {
               GpuTimer timer;
               repeat_operation<<<blocks, threads>>>(out.get(), first);
               return timer.seconds();
           });
}

double measure_copy() {
    const size_t bytes = halved_to_fit(1 << 30, [](int each) { return 2.0 * each; });
    DeviceBuffer<char> from(bytes), to(bytes);
    from.clear();
    return 2.0 * bytes / median_seconds([&] {
               GpuTimer timer;
               CUDA_CHECK(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice));
               return timer.seconds();
           });
}

}  // namespace

double copy_bytes_per_second() {
    static const double rate = measure_copy();
    return rate;
}

double float_fmas_per_second() {
    static const double rate = operations_per_second(1e-4f);
    return rate;
}

double double_adds_per_second() {
    static const double rate = operations_per_second(1e-3);
    return rate;
}

double logic_operations_per_second() {
    static const double rate = operations_per_second(0x9e3779b9u);
    return rate;
}

}  // namespace lab::bench
