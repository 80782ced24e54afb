// A sliding window in registers.
//
// A row is a run of values in which a pixel's neighbour is three places on, so the channels need no sorting.
// A thread owns 16 of these columns and slides down a strip of rows. Each row is loaded and converted once,
// and added to all the outputs that it belongs to:
//
//   row y - 1   * weights[0]  ->  sums[0]
//   row y       * weights[1]  +   sums[0]  ->  sums[1]
//   row y + 1   * weights[2]  +                sums[1]  ->  output row y
//
// So a sum still meets its taps row by row, as the course's does. There is no shared memory and no barrier.
#include "arithmetic.h"
#include "common/device/device.h"
#include "common/device/prefetch.h"

namespace video {
namespace {

constexpr int threads = 128;
constexpr int shortest_strip = 8;  // shorter ones are mostly halo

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

// The halo is a neighbour's own bytes, so it comes from the L1 cache. At the ends of a row there is none.
template <int Side>
__device__ RowBytes<Side> load_row(const uint8_t* own, bool has_left, bool has_right) {
    constexpr int halo = RowBytes<Side>::halo_words, wide = halo == 3 ? 4 : halo;
    uint32_t before[wide] = {}, after[wide] = {};
    RowBytes<Side> row;
    load_words<4>(row.words + halo, own);
    if (has_left) load_words<wide>(before, own - 4 * wide);
    if (has_right) load_words<wide>(after, own + columns);
#pragma unroll
    for (int i = 0; i < halo; i++) {
        row.words[i] = before[wide - halo + i];
        row.words[halo + 4 + i] = after[i];
    }
    return row;
}

// A bit for each of the 16 columns from `x` on, set unless it is border or padding.
__device__ uint32_t inside_columns(int x, int halo, int row_values) {
    const auto below = [&](int limit) { return (1u << min(max(limit - x, 0), columns)) - 1; };
    return below(row_values - halo) & ~below(halo);
}

// Blackens the columns whose bit is clear. The first product spreads four bits over four bytes.
__device__ void keep_only(uint32_t inside, uint32_t (&words)[4]) {
#pragma unroll
    for (int w = 0; w < 4; w++) words[w] &= ((inside >> 4 * w & 15) * 0x204081 & 0x01010101) * 0xff;
}

template <class Taps>
__global__ void __launch_bounds__(threads, Taps::blocks_per_multiprocessor)
    sliding_window(const uint8_t* __restrict__ in, uint8_t* __restrict__ out, FrameShape shape, int rows,
                   int strip, Taps taps) {
    constexpr int side = Taps::side, half = side / 2, ahead = Taps::rows_ahead;
    const unsigned pitch = shape.pitch(), across = pitch / columns;
    const unsigned thread = blockIdx.x * threads + threadIdx.x;
    const unsigned x = thread % across * columns;
    const int top = thread / across * strip, bottom = min(top + strip, rows);
    if (top >= rows) return;

    const int last_needed = min(bottom + half, rows) - 1;
    in += x;
    out += size_t(top) * pitch + x;
    const auto row = [&](int y) { return in + size_t(pitch) * unsigned(max(min(y, last_needed), 0)); };
    const auto load = [&](int y) { return load_row<side>(row(y), x > 0, x + columns < pitch); };
    const uint32_t inside = inside_columns(x, 3 * half, shape.row_values());

    RowBytes<side> coming[ahead];
#pragma unroll
    for (int i = 0; i < ahead; i++) coming[i] = load(top - half + i);
    typename Taps::Sum sums[side - 1][columns] = {};
    int row_in_frame = top % shape.height;

    for (int first = top - 2 * half; first < bottom; first += ahead) {
#pragma unroll
        for (int step = 0; step < ahead; step++) {
            const int y = first + step;  // the output row that this step completes
            typename Taps::Operands operands;
            Taps::prepare(coming[step], operands);
            coming[step] = load(y + half + ahead);
            if (ahead == 1)
                lab::prefetch(row(y + half + 2));  // one row's work does not outlast a trip to memory
            if (y >= top && (ahead == 1 || y < bottom)) {
                const auto value = [&](int i) {
                    return Taps::rounded(taps.add(sums[side - 2][i], operands, i, side - 1));
                };
                const auto word = [&](int i) {
                    return pack_bytes(value(i), value(i + 1), value(i + 2), value(i + 3));
                };
                uint32_t words[] = {word(0), word(4), word(8), word(12)};
                // Rows whose taps reach into another frame are border too.
                const uint32_t keep = row_in_frame >= half && row_in_frame < shape.height - half ? inside : 0;
                if (keep != 0xffff) keep_only(keep, words);
                *reinterpret_cast<uint4*>(out) = make_uint4(words[0], words[1], words[2], words[3]);
                out += pitch;
                row_in_frame = row_in_frame + 1 == shape.height ? 0 : row_in_frame + 1;
            }
#pragma unroll
            for (int j = side - 2; j >= 0; j--) {
#pragma unroll
                for (int i = 0; i < columns; i++)
                    sums[j][i] = taps.add(j > 0 ? sums[j - 1][i] : 0, operands, i, j);
            }
        }
    }
}

template <class Taps>
lab::Launch launch(const Frames& frames, const Taps& taps, cudaStream_t stream) {
    static const long threads_per_multiprocessor = [] {
        int blocks = 0;
        CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, sliding_window<Taps>, threads, 0));
        return long(blocks) * threads;
    }();
    const long resident_threads = threads_per_multiprocessor * lab::device::multiprocessors();
    // Strips that fill the card a whole number of times.
    const long across = long(frames.shape.pitch()) / columns,
               resident_strips = std::max(resident_threads / across, 1L);
    const int rows = frames.count * frames.shape.height;
    const int waves = lab::ceil_div(rows, resident_strips * Taps::longest_strip);
    const int strip = std::max(lab::ceil_div(rows, resident_strips * waves), shortest_strip);
    const int blocks = int(lab::ceil_div(across * lab::ceil_div(rows, strip), threads));
    sliding_window<<<blocks, threads, 0, stream>>>(frames.in, frames.out, frames.shape, rows, strip, taps);
    check_launches();
    return {{blocks, 1}, {threads, 1}};
}

template <class Use>
auto with_taps(const Effect& effect, const Use& use) {
    if (ByteTaps::suits(effect)) return use(ByteTaps(effect));
    if (effect.side == 3) return use(FloatTaps<3>(effect));
    if (effect.side == 5) return use(FloatTaps<5>(effect));
    return use(FloatTaps<largest_sliding_side>(effect));
}

}  // namespace

void load_sliding(const Effect& effect) {
    with_taps(effect, [](auto taps) {
        cudaFuncAttributes attributes{};
        CUDA_CHECK(cudaFuncGetAttributes(&attributes, sliding_window<decltype(taps)>));
    });
}

lab::Launch launch_sliding(const Frames& frames, const Effect& effect, cudaStream_t stream) {
    return with_taps(effect, [&](const auto& taps) { return launch(frames, taps, stream); });
}

}  // namespace video
