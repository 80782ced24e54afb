// Reduce-then-scan, for B from 17 to 128: the assignment's three phases, with as many runs as the card holds
// at once. Phase 2 is a shorter scan of the same kind, so it is done in the same way, and so on until one run
// is left.
#include <algorithm>
#include <string>

#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "device_scan.h"
#include "float_pass.cuh"
#include "pass_sizes.h"
#include "tensor_pass.cuh"

namespace mmscan {
namespace {

// Scratch:  | a total for each run | their scan | the scratch of that scan |
class ReduceThenScan : public DeviceScan {
  public:
    ReduceThenScan(int b, PassKernel pass_kernel) : b_(b), pass_kernel_(pass_kernel) {
        int blocks = 0;
        CUDA_CHECK(
            cudaFuncSetAttribute(pass_kernel.kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
        CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, pass_kernel.kernel,
                                                                 pass_kernel.threads, 0));
        blocks = std::min(blocks, pass_kernel.resident) * lab::device::multiprocessors();
        most_runs_ = std::max(1, blocks / pass_kernel.blocks_per_run * pass_kernel.runs_per_block);
    }

    size_t scratch_floats(int n) const override {
        return runs(n) == 1 ? 1 : 2 * totals_floats(n) + scratch_floats(runs(n) - 1);
    }

    void phase_1(const Chunk& chunk, cudaStream_t stream) const override { multiply_runs(chunk, b_, stream); }
    void phase_2(const Chunk& chunk, cudaStream_t stream) const override { scan_totals(chunk, stream); }
    lab::Launch phase_3(const Chunk& chunk, cudaStream_t stream) const override {
        return scan_runs(chunk, b_, stream);
    }

  private:
    int runs(int n) const { return std::clamp(n / pass_kernel_.shortest_run, 1, most_runs_); }
    size_t totals_floats(int n) const {
        return size_t(runs(n)) * pass_kernel_.padded_side * pass_kernel_.padded_side;
    }

    void multiply_runs(const Chunk& chunk, int b, cudaStream_t stream) const {
        if (runs(chunk.n) > 1)
            launch({chunk.x, nullptr, chunk.carry, chunk.scratch, chunk.n, b, runs(chunk.n)}, stream);
    }

    void scan_totals(const Chunk& chunk, cudaStream_t stream) const {
        const int count = runs(chunk.n) - 1;  // nothing starts from the last total
        if (count == 0) return;
        const size_t floats = totals_floats(chunk.n);
        const Chunk totals{chunk.scratch, chunk.scratch + floats, count, nullptr, chunk.scratch + 2 * floats};
        multiply_runs(totals, pass_kernel_.padded_side, stream);
        scan_totals(totals, stream);
        scan_runs(totals, pass_kernel_.padded_side, stream);
    }

    lab::Launch scan_runs(const Chunk& chunk, int b, cudaStream_t stream) const {
        float* const scanned = chunk.scratch + (runs(chunk.n) > 1 ? totals_floats(chunk.n) : 0);
        return launch({chunk.x, chunk.y, chunk.carry, scanned, chunk.n, b, runs(chunk.n)}, stream);
    }

    lab::Launch launch(const Pass& pass, cudaStream_t stream) const {
        const int blocks =
            lab::ceil_div(pass.runs, pass_kernel_.runs_per_block) * pass_kernel_.blocks_per_run;
        pass_kernel_.kernel<<<blocks, pass_kernel_.threads, 0, stream>>>(pass);
        return {{blocks, 1}, {pass_kernel_.threads, 1}};
    }

    int b_;
    PassKernel pass_kernel_;
    int most_runs_;
};

PassKernel choose_pass_kernel(Size size, Units units) {
    const int b = size.b;
    if (units == Units::double_tensors)
        return b == 32 ? tensor_pass_kernel<Tensors32>() : tensor_pass_kernel<Tensors64>();
    if (b <= 32 && size.n < 4000) return float_pass_kernel<ShortFloats32>();
    if (b <= 24) return float_pass_kernel<Floats24>();
    if (b <= 32) return float_pass_kernel<Floats32>();
    if (b <= 48) return float_pass_kernel<Floats48>();
    if (b <= 64) return float_pass_kernel<Floats64>();
    if (b <= 96) return float_pass_kernel<Floats96>();
    return float_pass_kernel<Floats128>();
}

}  // namespace

// By name, because some cards with the same instructions (H20, H800) have little double precision.
Units best_units(int b) {
    if (b != 32 && b != 64) return Units::floats;
    const std::string name = lab::device::name();
    if (name.find("H100") == std::string::npos && name.find("H200") == std::string::npos)
        return Units::floats;
    cudaFuncAttributes built{};
    CUDA_CHECK(cudaFuncGetAttributes(&built, choose_pass_kernel({1, b}, Units::double_tensors).kernel));
    return built.ptxVersion >= 90 ? Units::double_tensors : Units::floats;
}

std::unique_ptr<DeviceScan> make_reduce_then_scan(Size size, Units units) {
    return std::make_unique<ReduceThenScan>(size.b, choose_pass_kernel(size, units));
}

}  // namespace mmscan
