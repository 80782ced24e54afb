// From floats to pairs of halves. A half spans only 2^-24 to 2^16, so the values are first scaled by powers
// of two, which is exact:
//   1. Row k of B is divided by its largest value, and column k of A multiplied by it. The product is
//      unchanged, and an element of A now tells how much its term can add.
//   2. Each row of A and each column of B goes to the top of the range. store_sums undoes this.
// Only exponents are added and compared, so nothing overflows on the way.
#include "half_float.cuh"
#include "kernels.h"

namespace matmul::tensor {
namespace {

constexpr int threads = 256, warps = threads / 32;
constexpr unsigned whole_warp = 0xffffffff;

// Far below any float's, so that a zero is never a line's largest value.
constexpr int exponent_of_zero = -1000;
constexpr int exponent_of_infinity = 128;

// The rows of B that one block surveys for their columns.
constexpr int survey_depth = 32;

// ⌊log2 |value|⌋, also of a subnormal value, but not of 0.
__device__ int exponent_of(float value) {
    const int bits = __float_as_int(value) & 0x7fffffff;
    return bits >= 1 << 23 ? (bits >> 23) - 127 : -118 - __clz(bits);
}

struct Line {
    int exponent = exponent_of_zero;  // of its largest value
    int count = 0;                    // of values that are not 0

    __device__ void take(float value, int shift) {
        exponent = max(exponent, value != 0 ? exponent_of(value) + shift : exponent_of_zero);
        count += value != 0;
    }

    __device__ void merge_across_warp() {
        for (int distance = 16; distance > 0; distance /= 2) {
            exponent = max(exponent, __shfl_xor_sync(whole_warp, exponent, distance));
            count += __shfl_xor_sync(whole_warp, count, distance);
        }
    }
};

// Four values of a row, from column `first` on. B's padding is not 0, and must not count.
__device__ float4 load_four(const float* row, int first, int n) {
    const float4 four = *reinterpret_cast<const float4*>(row + first);
    return make_float4(first < n ? four.x : 0, first + 1 < n ? four.y : 0, first + 2 < n ? four.z : 0,
                       first + 3 < n ? four.w : 0);
}

// A warp for each row of B. It also readies what the later kernels add to.
__global__ void survey_b_rows(Operands operands, int* k_exponents, int* b_exponents, int* b_counts,
                              Survey* survey) {
    const int k = blockIdx.x * warps + threadIdx.x / 32, lane = threadIdx.x % 32;
    const float* row = operands.b + size_t(k) * operands.pitch;
    Line line;
    const int length = k < operands.n ? operands.n : 0;
#pragma unroll 8
    for (int j = 4 * lane; j < length; j += 4 * 32) {
        const float4 four = load_four(row, j, length);
        for (const float value : {four.x, four.y, four.z, four.w}) line.take(value, 0);
    }
    line.merge_across_warp();
    if (lane != 0) return;
    k_exponents[k] = line.exponent;
    b_exponents[k] = exponent_of_zero;
    b_counts[k] = 0;
    if (k == 0) *survey = {};
}

// A warp for each row of A.
__global__ void survey_a_rows(Operands operands, const int* k_exponents, int* a_exponents, Survey* survey) {
    const int i = blockIdx.x * warps + threadIdx.x / 32, lane = threadIdx.x % 32;
    const float* row = operands.a + size_t(i) * operands.pitch;
    Line line;
    bool finite = k_exponents[i] != exponent_of_infinity;  // it answers for row i of B too
#pragma unroll 4
    for (int k = 4 * lane; k < operands.n; k += 4 * 32) {
        const float4 four = *reinterpret_cast<const float4*>(row + k);
        const int4 shifts = *reinterpret_cast<const int4*>(k_exponents + k);
        line.take(four.x, shifts.x);
        line.take(four.y, shifts.y);
        line.take(four.z, shifts.z);
        line.take(four.w, shifts.w);
        for (const float value : {four.x, four.y, four.z, four.w}) finite &= fabsf(value) < INFINITY;
    }
    line.merge_across_warp();
    if (!finite) atomicOr(&survey->not_finite, 1);
    if (lane != 0) return;
    a_exponents[i] = line.exponent;
    atomicMax(&survey->fullest_a_row, line.count);
}

// A thread for a stretch of each column of B.
__global__ void survey_b_columns(Operands operands, const int* k_exponents, int* b_exponents, int* b_counts) {
    const int j = blockIdx.x * threads + threadIdx.x, first = blockIdx.y * survey_depth;
    if (j >= operands.n) return;
    float values[survey_depth];  // loaded together, so that they wait for memory once
#pragma unroll
    for (int k = 0; k < survey_depth; k++) values[k] = operands.b[size_t(first + k) * operands.pitch + j];
    Line line;
#pragma unroll
    for (int k = 0; k < survey_depth; k++)
        line.take(first + k < operands.n ? values[k] : 0, -k_exponents[first + k]);
    atomicMax(&b_exponents[j], line.exponent);
    atomicAdd(&b_counts[j], line.count);
}

// What `high_half` leaves of `value`. A quarter of all floats have one bit too many for that, and lie exactly
// between two halves. Tensor cores err towards 0, so those go away from 0, and the two errors partly cancel.
__device__ uint16_t low_half_of(float value, uint16_t high_half) {
    const float rest = value - from_half(high_half);
    return to_half(fmaf(copysignf(rest, value), 0x1p-16f, rest));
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
    k_tile.at(high, line, k) = highs;
    k_tile.at(low, line, k) = lows;
}

// A block for each k-tile. A warp reads 8 rows of 128 bytes, and writes four whole cores of each half.
__global__ void split_a(Operands operands, const int* k_exponents, SplitMatrix split) {
    const int k_in_k_tile = threadIdx.x / 8 % 4 * 8, k = blockIdx.x * k_tile_depth + k_in_k_tile;
#pragma unroll
    for (int group = 0; group < panel_lines; group += 8 * warps) {
        const int line = group + threadIdx.x / 32 * 8 + threadIdx.x % 8, i = blockIdx.y * panel_lines + line;
        const auto* row = reinterpret_cast<const float4*>(operands.a + size_t(i) * operands.pitch + k);
        const float4 first = row[0], second = row[1];
        float values[8] = {first.x, first.y, first.z, first.w, second.x, second.y, second.z, second.w};
        const int shift = top_exponent - split.exponents[i];
#pragma unroll
        for (int step = 0; step < 8; step++)
            values[step] = times_two_to_the(shift + k_exponents[k + step], values[step]);
        store_halves(values, split.panel(blockIdx.y)[blockIdx.x], line, k_in_k_tile);
    }
}

// A block for each k-tile, with neighbouring threads on neighbouring columns.
__global__ void split_b(Operands operands, const int* k_exponents, const int* b_counts, SplitMatrix split,
                        Survey* survey) {
    const int line = threadIdx.x % panel_lines, j = blockIdx.x * panel_lines + line;
    const int shift = top_exponent - split.exponents[j];
#pragma unroll
    for (int group = 0; group < k_tile_depth; group += threads / panel_lines * 8) {
        const int k_in_k_tile = group + threadIdx.x / panel_lines * 8,
                  k = blockIdx.y * k_tile_depth + k_in_k_tile;
        float values[8];
#pragma unroll
        for (int step = 0; step < 8; step++) values[step] = operands.b[size_t(k + step) * operands.pitch + j];
#pragma unroll
        for (int step = 0; step < 8; step++) {
            const bool inside = k + step < operands.n && j < operands.n;
            values[step] = times_two_to_the(shift - k_exponents[k + step], inside ? values[step] : 0);
        }
        store_halves(values, split.panel(blockIdx.x)[blockIdx.y], line, k_in_k_tile);
    }
    if (blockIdx.y == 0 && threadIdx.x < panel_lines) atomicMax(&survey->fullest_b_column, b_counts[j]);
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
      b_counts_(padded(n)),
      survey_(1) {}

double Workspace::bytes(int n) {
    return 2.0 * sizeof(KTile) * k_tile_count(n) + 4.0 * sizeof(int) * padded(n);
}

void Workspace::split(const Operands& operands) {
    const int pitch = operands.pitch, panels = pitch / panel_lines;
    int* k_exponents = k_exponents_.get();
    survey_b_rows<<<pitch / warps, threads>>>(operands, k_exponents, b_exponents_.get(), b_counts_.get(),
                                              survey_.get());
    const dim3 stretches(pitch / threads, lab::ceil_div(operands.n, survey_depth));
    survey_b_columns<<<stretches, threads>>>(operands, k_exponents, b_exponents_.get(), b_counts_.get());
    split_b<<<dim3(panels, panel_k_tiles_), threads>>>(operands, k_exponents, b_counts_.get(), b(),
                                                       survey_.get());
    survey_a_rows<<<pitch / warps, threads>>>(operands, k_exponents, a_exponents_.get(), survey_.get());
    split_a<<<dim3(panel_k_tiles_, panels), threads>>>(operands, k_exponents, a());
    check_launches();
}

Survey Workspace::survey() const {
    Survey result{};
    survey_.download(&result);
    return result;
}

}  // namespace matmul::tensor
