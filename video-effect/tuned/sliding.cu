// A row is a run of values in which a pixel's neighbour is three places on, so the channels need no sorting.
// A thread owns 16 of these columns and slides down a strip of rows. Each row is loaded and converted once,
// and added to all the outputs that it belongs to:
//
//   row y - 1   * weights[0]  ->  sums[0]
//   row y       * weights[1]  +   sums[0]  ->  sums[1]
//   row y + 1   * weights[2]  +                sums[1]  ->  sums[2], which is output row y
//
// So a sum still meets its taps row by row, as the course's does. There is no shared memory and no barrier.
#include "common/device/device.h"
#include "kernels.h"

namespace video {
namespace {

constexpr int columns = 16;  // one 16-byte load and store
constexpr int threads = 128;
constexpr int least_strip = 8;  // shorter strips are mostly halo
#ifndef AHEAD
#define AHEAD 1
#endif
#ifndef WAVES
#define WAVES 1
#endif
#ifndef MINB
#define MINB(side) (side == 3 ? 6 : side == 5 ? 4 : 3)
#endif

// As a kernel parameter, a weight is an operand of the FMA and takes no register.
template <int Side>
struct Weights {
    float at[Side][Side];
};

// A thread's bytes of one row, with the halo that its taps reach on each side.
template <int Side>
struct RowBytes {
    static constexpr int halo = 3 * (Side / 2), halo_words = (halo + 3) / 4;
    uint32_t words[columns / 4 + 2 * halo_words];
};

template <int Count>
__device__ void load_words(uint32_t* words, const uint8_t* from) {
    if constexpr (Count == 1) {
        words[0] = *reinterpret_cast<const uint32_t*>(from);
    } else if constexpr (Count == 2) {
        const uint2 two = *reinterpret_cast<const uint2*>(from);
        words[0] = two.x, words[1] = two.y;
    } else {
        const uint4 four = *reinterpret_cast<const uint4*>(from);
        words[0] = four.x, words[1] = four.y, words[2] = four.z, words[3] = four.w;
    }
}

// The halo is a neighbour's own bytes, so it comes from the L1 cache. `left` and `right` are the steps to the
// neighbours, or 0 at the ends of a row: what is loaded there only reaches pixels of the border.
template <int Side>
__device__ RowBytes<Side> load_row(const uint8_t* own, int left, int right) {
    constexpr int halo = RowBytes<Side>::halo_words, wide = halo == 3 ? 4 : halo;
    uint32_t before[wide], after[wide];
    RowBytes<Side> row;
    load_words<wide>(before, own + left + columns - 4 * wide);
    load_words<4>(row.words + halo, own);
    load_words<wide>(after, own + right);
#pragma unroll
    for (int i = 0; i < halo; i++) {
        row.words[i] = before[wide - halo + i];
        row.words[halo + 4 + i] = after[i];
    }
    return row;
}

// Conversion instructions run at an eighth of the FMA's rate. But the float 2^23 + n has n in its low bits.
constexpr float magic = 8388608.0f;
constexpr uint32_t magic_bits = 0x4b000000;

// from_byte(), exactly: the FMA takes 2^23 off again before it rounds.
__device__ float value_of(uint32_t word, int byte) {
    return fmaf(__uint_as_float(__byte_perm(word, magic_bits, 0x7440 + byte)), byte_step, -magic * byte_step);
}

// to_byte() of four sums. Clamping first is the same as clamping last, and is free as part of the last FMA.
__device__ uint32_t pack(const float* sums) {
    uint32_t bits[4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        bits[i] = __float_as_uint(__fadd_rn(__fmul_rn(__saturatef(sums[i]), 255), magic));
    return __byte_perm(__byte_perm(bits[0], bits[1], 0x40), __byte_perm(bits[2], bits[3], 0x40), 0x5410);
}

template <int Side>
__device__ void add_row(const RowBytes<Side>& row, const Weights<Side>& weights,
                        float (&sums)[Side][columns]) {
    constexpr int halo = RowBytes<Side>::halo, first_byte = 4 * RowBytes<Side>::halo_words - halo;
    float values[columns + 2 * halo];
#pragma unroll
    for (int i = 0; i < columns + 2 * halo; i++) {
        values[i] = value_of(row.words[(first_byte + i) / 4], (first_byte + i) % 4);
    }
#pragma unroll
    for (int j = Side - 1; j >= 0; j--) {
#pragma unroll
        for (int i = 0; i < columns; i++) {
            float sum = j > 0 ? sums[j - 1][i] : 0;
#pragma unroll
            for (int k = 0; k < Side; k++) sum = fmaf(values[i + 3 * k], weights.at[j][k], sum);
            sums[j][i] = sum;
        }
    }
}

// Ones in those of the four bytes from `first` on that are not border or padding.
__device__ uint32_t inside_mask(long first, long halo, long row_values) {
    uint32_t mask = 0;
    for (int i = 0; i < 4; i++) {
        if (first + i >= halo && first + i < row_values - halo) mask |= 0xffu << 8 * i;
    }
    return mask;
}

template <int Side>
__global__ void __launch_bounds__(threads, MINB(Side))
    slide_down(const uint8_t* __restrict__ in, uint8_t* __restrict__ out, FrameShape shape, int rows,
               int strip, Weights<Side> weights) {
    constexpr int half = Side / 2, ahead = AHEAD;
    const size_t pitch = shape.pitch();
    const unsigned across = pitch / columns, thread = blockIdx.x * threads + threadIdx.x;
    const unsigned x = thread % across * columns;
    const int top = thread / across * strip, bottom = min(top + strip, rows);
    if (top >= rows) return;

    const int left = x > 0 ? -columns : 0, right = x + columns < pitch ? columns : 0;
    const auto load = [&](int y) {
        return load_row<Side>(in + min(max(y, 0), rows - 1) * pitch + x, left, right);
    };
    uint32_t masks[4];
#pragma unroll
    for (int i = 0; i < 4; i++) masks[i] = inside_mask(x + 4 * i, 3 * half, shape.row_values());

    RowBytes<Side> coming[ahead];
#pragma unroll
    for (int i = 0; i < ahead; i++) coming[i] = load(top - half + i);
    float sums[Side][columns] = {};
    int row_in_frame = top % shape.height;

    for (int first = top - 2 * half; first < bottom; first += ahead) {
#pragma unroll
        for (int i = 0; i < ahead; i++) {
            const int y = first + i;  // the output row that this step completes
            const RowBytes<Side> row = coming[i];
            coming[i] = load(y + half + ahead);
            add_row(row, weights, sums);
            if (y < top || y >= bottom) continue;

            // Rows whose taps reach into another frame are border too.
            const uint32_t keep = row_in_frame >= half && row_in_frame < shape.height - half ? ~0u : 0;
            row_in_frame = row_in_frame + 1 == shape.height ? 0 : row_in_frame + 1;
            const auto word = [&](int w) { return pack(sums[Side - 1] + 4 * w) & masks[w] & keep; };
            *reinterpret_cast<uint4*>(out + y * pitch + x) = make_uint4(word(0), word(1), word(2), word(3));
        }
    }
}

template <int Side>
lab::Launch launch(const Frames& frames, const Effect& effect, cudaStream_t stream) {
    static const long resident_threads = [] {
        int blocks = 0;
        CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, slide_down<Side>, threads, 0));
        return long(blocks) * threads * lab::device::multiprocessors();
    }();
    // The longest strips that still fill the card, since each strip loads its halo again.
    const long across = long(frames.shape.pitch()) / columns;
    const int rows = frames.count * frames.shape.height;
    const int strip =
        std::max(least_strip, lab::ceil_div(rows, std::max(WAVES * resident_threads / across, 1L)));
    const int blocks = int(std::max(lab::ceil_div(across * lab::ceil_div(rows, strip), threads), 1L));

    Weights<Side> weights{};
    for (int i = 0; i < Side * Side; i++) weights.at[i / Side][i % Side] = effect.weights[i];
    slide_down<Side>
        <<<blocks, threads, 0, stream>>>(frames.in, frames.out, frames.shape, rows, strip, weights);
    check_launches();
    return {{blocks, 1}, {threads, 1}};
}

}  // namespace

lab::Launch launch_sliding(const Frames& frames, const Effect& effect, cudaStream_t stream) {
    if (effect.side == 3) return launch<3>(frames, effect, stream);
    if (effect.side == 5) return launch<5>(frames, effect, stream);
    return launch<largest_sliding_side>(frames, effect, stream);
}

}  // namespace video
