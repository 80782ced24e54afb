// From floats to pairs of halves. A half spans only 2^-24 to 2^16, so the values are first scaled by powers
// of two, which is exact:
//   1. Row k of B is divided by its largest value, and column k of A multiplied by it. The product is
//      unchanged, and an element of A now tells how much its term can add.
//   2. Each row of A and each column of B goes to the top of the range. store_sums undoes this.
// Only exponents are added and compared, so nothing overflows on the way.
#include "common/device/dependent_launch.h"
#include "half_float.cuh"
#include "kernels.h"

namespace matmul::tensor {
namespace {

constexpr int survey_threads = 256, survey_warps = survey_threads / 32;
constexpr int block_lines = 8;  // so a warp writes four whole cores of each half
constexpr unsigned whole_warp = 0xffffffff;

// Far below any float's, so that a zero is never a line's largest value.
constexpr int exponent_of_zero = -1000;

// ⌊log2 |value|⌋, also of a subnormal value, but not of 0.
__device__ int exponent_of(float value) {
    const bool subnormal = fabsf(value) < 0x1p-126f;
    return int(__float_as_uint(fabsf(value) * (subnormal ? 0x1p24f : 1)) >> 23) - (subnormal ? 151 : 127);
}

// A warp for each row of B. It also readies the survey.
__global__ void survey_b_rows(Operands operands, int* k_exponents, Survey* survey) {
    const int k = blockIdx.x * survey_warps + threadIdx.x / 32, lane = threadIdx.x % 32;
    const float* row = operands.b + size_t(k) * operands.pitch;
    const int length = k < operands.n ? operands.n : 0;
    lab::wait_for_previous_kernel();
    float largest = 0;
#pragma unroll 8
    for (int j = 4 * lane; j < operands.pitch; j += 4 * 32) {
        const float4 four = *reinterpret_cast<const float4*>(row + j);
        const float values[] = {four.x, four.y, four.z, four.w};
#pragma unroll
        for (int i = 0; i < 4; i++) largest = fmaxf(largest, j + i < length ? fabsf(values[i]) : 0);
    }
    for (int distance = 16; distance > 0; distance /= 2)
        largest = fmaxf(largest, __shfl_xor_sync(whole_warp, largest, distance));
    if (lane != 0) return;
    k_exponents[k] = largest != 0 ? exponent_of(largest) : exponent_of_zero;
    if (k == 0) *survey = {};
}

// What `high_half` leaves of `value`. A quarter of all floats have one bit too many for that, and lie exactly
// between two halves. Tensor cores err towards 0, so those go away from 0, and the two errors partly cancel.
__device__ uint16_t low_half_of(float value, uint16_t high_half) {
    const float rest = value - from_half(high_half);
    return to_half(fmaf(copysignf(rest, value), 0x1p-16f, rest));
}

// Leaves the L2 cache to the lines that are yet to be read again.
__device__ void stream_out(Octet& to, Octet from) {
    __stcs(reinterpret_cast<uint4*>(&to), uint4{from.pairs[0], from.pairs[1], from.pairs[2], from.pairs[3]});
}

// Eight values that follow each other along a line.
__device__ void store_halves(const float (&values)[8], KTile& k_tile, int line, int k) {
    Octet highs{}, lows{};
#pragma unroll
    for (int i = 0; i < 8; i++) {
        const uint16_t high_half = to_half(values[i]), low_half = low_half_of(values[i], high_half);
        highs.pairs[i / 2] |= uint32_t(high_half) << (i % 2 * 16);
        lows.pairs[i / 2] |= uint32_t(low_half) << (i % 2 * 16);
    }
    stream_out(k_tile.at(high, line, k), highs);
    stream_out(k_tile.at(low, line, k), lows);
}

enum class Operand { a, b };

// Eight values that follow each other along a line, and the exponents that step 1 adds to theirs.
struct Eight {
    float values[8];
    int shifts[8];
};

template <Operand operand>
__device__ __forceinline__ Eight load_eight(const Operands& operands, const int* k_exponents, int line,
                                            int k) {
    const auto* const exponents = reinterpret_cast<const int4*>(k_exponents + k);
    const int4 e = exponents[0], f = exponents[1];
    if constexpr (operand == Operand::a) {
        const auto* const row =
            reinterpret_cast<const float4*>(operands.a + size_t(line) * operands.pitch + k);
        const float4 v = row[0], w = row[1];
        return {{v.x, v.y, v.z, v.w, w.x, w.y, w.z, w.w}, {e.x, e.y, e.z, e.w, f.x, f.y, f.z, f.w}};
    } else {
        Eight eight{{}, {-e.x, -e.y, -e.z, -e.w, -f.x, -f.y, -f.z, -f.w}};
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float value = operands.b[size_t(k + i) * operands.pitch + line];
            eight.values[i] = k + i < operands.n && line < operands.n ? value : 0;  // B's padding is not 0
        }
        return eight;
    }
}

// A block takes whole lines, and goes along them twice: to find their largest values, and to split them.
template <Operand operand, int Threads>
__device__ __forceinline__ void split_lines(const Operands& operands, const int* k_exponents,
                                            const SplitMatrix& split, Survey* survey) {
    __shared__ int exponents[block_lines], counts[block_lines];
    const int own = threadIdx.x % block_lines, line = blockIdx.x * block_lines + own;
    const int first = threadIdx.x / block_lines * 8, depth = split.panel_k_tiles * k_tile_depth;
    constexpr int stride = Threads / block_lines * 8;
    if (first == 0) exponents[own] = exponent_of_zero, counts[own] = 0;
    __syncthreads();  // both are ready to be added to
    lab::wait_for_previous_kernel();

    int exponent = exponent_of_zero, count = 0, k = first;
    bool finite = true;
#pragma unroll 2
    for (; k < depth; k += stride) {
        const Eight eight = load_eight<operand>(operands, k_exponents, line, k);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const float value = eight.values[i];
            const int scaled = exponent_of(value) + eight.shifts[i];
            if (value != 0) exponent = max(exponent, scaled);
            count += value != 0;
            finite &= fabsf(value) < INFINITY;
        }
    }
    atomicMax(&exponents[own], exponent);
    atomicAdd(&counts[own], count);
    if (!finite) atomicOr(&survey->not_finite, 1);
    __syncthreads();  // the lines have been seen whole
    if (first == 0) {
        split.exponents[line] = exponents[own];
        atomicMax(operand == Operand::a ? &survey->fullest_a_row : &survey->fullest_b_column, counts[own]);
    }

    // Backwards, since what was read last is the most likely to be in the cache still.
    const int shift = top_exponent - exponents[own];
#pragma unroll 2
    for (k -= stride; k >= 0; k -= stride) {
        Eight eight = load_eight<operand>(operands, k_exponents, line, k);
#pragma unroll
        for (int i = 0; i < 8; i++)
            eight.values[i] = times_two_to_the(shift + eight.shifts[i], eight.values[i]);
        store_halves(eight.values, split.panel(line / panel_lines)[k / k_tile_depth], line % panel_lines,
                     k % k_tile_depth);
    }
}

template <int Threads>
__global__ void __launch_bounds__(Threads, 1024 / Threads)
    split_both(Operands operands, const int* k_exponents, SplitMatrix a, SplitMatrix b, Survey* survey) {
    if (blockIdx.y == 0) {
        split_lines<Operand::b, Threads>(operands, k_exponents, b, survey);
    } else {
        split_lines<Operand::a, Threads>(operands, k_exponents, a, survey);
    }
}

size_t k_tile_count(int n) { return size_t(padded(n) / panel_lines) * lab::ceil_div(n, k_tile_depth); }

}  // namespace

Workspace::Workspace(int n)
    : panel_k_tiles_(lab::ceil_div(n, k_tile_depth)),
      a_k_tiles_(k_tile_count(n)),
      b_k_tiles_(k_tile_count(n)),
      a_exponents_(padded(n)),
      b_exponents_(padded(n)),
      k_exponents_(padded(n)),
      survey_(1) {}

double Workspace::bytes(int n) {
    return 2.0 * sizeof(KTile) * k_tile_count(n) + 3.0 * sizeof(int) * padded(n);
}

void Workspace::split(const Operands& operands) {
    lab::launch_dependent(survey_b_rows, operands.pitch / survey_warps, survey_threads, 0, operands,
                          k_exponents_.get(), survey_.get());
    // With one large block on a multiprocessor, half as many long lines have to stay in the L2 cache.
    const dim3 grid(operands.pitch / block_lines, 2);
    if (operands.n > 4096) {
        lab::launch_dependent(split_both<1024>, grid, 1024, 0, operands, k_exponents_.get(), a(), b(),
                              survey_.get());
    } else {
        lab::launch_dependent(split_both<512>, grid, 512, 0, operands, k_exponents_.get(), a(), b(),
                              survey_.get());
    }
    check_launches();
}

Survey Workspace::survey() const {
    Survey result{};
    survey_.download(&result);
    return result;
}

}  // namespace matmul::tensor
