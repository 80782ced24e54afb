// B from 17 to 128: the assignment's three phases, with as many runs as the card holds at once and with
// their totals scanned as a tree.
#include <algorithm>

#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "run_kernel.cuh"

namespace mmscan {
namespace {

constexpr int shortest_run = 4;  // below this the tree costs more than the runs save

// One level of Sklansky's scan, in place. Stretches of `span` totals are scanned already. Every total in an
// odd stretch is multiplied, by a block of its own, by the last of the stretch before.
__global__ void __launch_bounds__(1024) join_stretches(float* totals, int count, int side, int span) {
    const int stretch = blockIdx.x / span * 2 + 1, index = stretch * span + blockIdx.x % span;
    if (index >= count) return;
    const int row = 4 * threadIdx.y, column = 4 * threadIdx.x;
    const float* const left = totals + ((stretch * span - 1L) * side + row) * side;
    float* const right = totals + long(index) * side * side + column;
    Patch<4, 1> patch;
#pragma unroll 2
    for (int k = 0; k < side; k += 4) {
        patch.add_four_terms([&](int i) { return quad_at(left + i * side + k); },
                             [&](int dk, int) { return quad_at(right + (k + dk) * side); });
    }
    __syncthreads();  // nobody still reads the total that is replaced
#pragma unroll
    for (int i = 0; i < 4; i++) quad_at(right + (row + i) * side) = patch.sum[i][0];
}

template <class L>
class TwoPass : public DeviceScan {
  public:
    explicit TwoPass(int b) : b_(b) {
        int blocks = 0;
        CUDA_CHECK(cudaFuncSetAttribute(walk_runs<L>, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
        CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, walk_runs<L>, L::threads, 0));
        blocks = std::min(blocks, L::resident) * lab::device::multiprocessors();
        most_runs_ = std::max(1, blocks / L::bands * L::teams);
    }

    size_t scratch_floats(int n) const override { return size_t(runs(n)) * L::side * L::side; }

    void phase_1(const Chunk& chunk, cudaStream_t stream) const override {
        if (runs(chunk.n) > 1) walk(chunk, false, stream);
    }

    void phase_2(const Chunk& chunk, cudaStream_t stream) const override {
        const int count = runs(chunk.n) - 1;  // nothing starts from the last total
        const dim3 block(L::side / 4, L::side / 4);
        for (int span = 1; span < count; span *= 2)
            join_stretches<<<count / 2, block, 0, stream>>>(chunk.scratch, count, L::side, span);
    }

    lab::Launch phase_3(const Chunk& chunk, cudaStream_t stream) const override {
        return walk(chunk, true, stream);
    }

  private:
    int runs(int n) const { return std::clamp(n / shortest_run, 1, most_runs_); }

    lab::Launch walk(const Chunk& chunk, bool second_pass, cudaStream_t stream) const {
        const int blocks = lab::ceil_div(runs(chunk.n), L::teams) * L::bands;
        walk_runs<L><<<blocks, L::threads, 0, stream>>>(chunk, b_, runs(chunk.n), second_pass);
        return {{blocks, 1}, {L::threads, 1}};
    }

    int b_, most_runs_;
};

}  // namespace

// Every layout keeps within the 48 KB of shared memory that all cards have.
std::unique_ptr<DeviceScan> make_two_pass(int b) {
    if (b <= 24) return std::make_unique<TwoPass<RunLayout<24, 24, 3, 12, 8, 4, 2, 12>>>(b);
    if (b <= 32) return std::make_unique<TwoPass<RunLayout<32, 32, 8, 8, 16, 3, 2, 8>>>(b);
    if (b <= 48) return std::make_unique<TwoPass<RunLayout<48, 48, 6, 12, 8, 4, 1, 12>>>(b);
    if (b <= 64) return std::make_unique<TwoPass<RunLayout<64, 64, 8, 8, 16, 3, 1, 6>>>(b);
    if (b <= 96) return std::make_unique<TwoPass<RunLayout<96, 48, 6, 12, 8, 3, 1, 6>>>(b);
    return std::make_unique<TwoPass<RunLayout<128, 64, 8, 8, 8, 3, 1, 4>>>(b);
}

}  // namespace mmscan
