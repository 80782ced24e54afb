// A single pass for B = 32 on the double-precision tensor cores. A block's two warps go through its run
// twice: backwards for the run's total, and after a look-back forwards for Y. The matrices come through a
// ring in shared memory, so what came last on the way back is still there:
//
//      X[0] X[1] ... X[8]  | X[9]  ... X[31]
//      <------------------------------------     total
//      ------------------------------------>     Y
//      stay in the ring    | are fetched again
//
// A band can only be multiplied from the right. So the way back multiplies the transposes, and all that is
// published is transposed too. The slots and their levels are those of decoupled_look_back.cuh.
#include <algorithm>

#include "common/device/async_copy.h"
#include "common/device/cuda_helpers.h"
#include "common/device/device.h"
#include "decoupled_look_back.cuh"
#include "tensor_band.cuh"

namespace mmscan {
namespace {

constexpr int side = 32, size = side * side, threads = 64;
constexpr int stages = 9, resident = 6;  // together they fill a multiprocessor's shared memory

#if HAS_DOUBLE_TENSORS

constexpr int vectors = size / 4;
using Rows = Band<side, 1>;

// A lane's eight vectors of a right factor, or of the matrix whose transpose that is.
template <bool Transposed>
struct Share {
    float4 vector[2][4];

    // fetch(quad, row, column) is the vector `column` in row 4 * quad + row.
    template <class Fetch>
    __device__ __forceinline__ explicit Share(const Fetch& fetch) {
        const unsigned g = threadIdx.x % 32 / 4, t = threadIdx.x % 4, across = g % 2 * 4 + g / 2;
#pragma unroll
        for (int i = 0; i < 8; i++) {
            const unsigned along = i % 2 * 4 + t;
            vector[i % 2][i / 2] = Transposed ? fetch(across, i / 2, along) : fetch(along, i / 2, across);
        }
    }
};

// A finite float's bits in a double's places, which makes it too small by the difference of the two biases.
// The product is scaled back.
// A true conversion would keep the tensor cores idle for half as long as their product takes.
constexpr double bias_difference = 0x1p896;
__device__ __forceinline__ double shrunk(float value) {
    return __longlong_as_double(__float_as_int(value) * (1LL << 29) & ~(7LL << 60));
}

// A right factor as multiply_add takes it: at[k][e] goes from the band's tile k to the product's tile e.
// X is finite, but products may not be.
template <bool Finite>
struct Factor {
    double at[4][4][2];

    template <bool Transposed>
    __device__ __forceinline__ explicit Factor(const Share<Transposed>& share) {
#pragma unroll
        for (int i = 0; i < 32; i++) {
            const int k = i / 8, e = i / 2 % 4, half = i % 2;
            const float4 four = share.vector[half][Transposed ? e : k];
            const float floats[] = {four.x, four.y, four.z, four.w};
            at[k][e][half] = Finite ? shrunk(floats[Transposed ? k : e]) : floats[Transposed ? k : e];
        }
    }
};

__device__ __forceinline__ void scale(Rows& band, double by) {
    band.for_vectors(
        [=](int, double& x, double& y, double& z, double& w) { x *= by, y *= by, z *= by, w *= by; });
}

template <bool Finite>
__device__ __forceinline__ Rows operator*(const Rows& band, const Factor<Finite>& factor) {
    Rows product;
#pragma unroll
    for (int i = 0; i < 16; i++) {
        const double* const right = factor.at[i / 4][i % 4];
        multiply_add(product.tiles[0][0][i % 4], band.tiles[0][0][i / 4], right[0], right[1]);
    }
    if (Finite) scale(product, bias_difference);
    return product;
}

// A matrix in shared memory. The swizzle keeps the lanes in different banks for both kinds of Share.
struct Stage {
    float4 vectors[side / 4][4][side / 4];

    __device__ float4& at(unsigned quad, unsigned row, unsigned column) {
        return vectors[quad][row][column ^ quad];
    }
    __device__ float4& at(unsigned index) { return at(index / side, index / 8 % 4, index % 8); }

    template <bool Transposed>
    __device__ __forceinline__ Share<Transposed> share() {
        return Share<Transposed>(
            [&](unsigned quad, int row, unsigned column) { return at(quad, row, column); });
    }

    __device__ __forceinline__ Rows transposed() {
        const unsigned first_row = Rows::own_start() / side, t = threadIdx.x % 4;
        Rows band;
#pragma unroll
        for (int s = 0; s < 16; s++) {
            const int e = s / 4, i = s / 2 % 2, j = s % 2;
            band.tiles[0][0][e].at[i][j] = (&at(4 * j + t, e, first_row / 4 + 2 * i).x)[first_row % 4];
        }
        return band;
    }
};

// Matrix m of a run goes into stage m % stages.
struct Ring {
    Stage* stage;
    const float* x;
    int count;

    __device__ Stage& operator[](int m) const { return stage[unsigned(m) % stages]; }

    __device__ __forceinline__ void fetch(int m) const {
#pragma unroll
        for (int first = 0; first < vectors; first += threads) {
            if (unsigned(m) < unsigned(count))
                lab::async_copy<16>(&(*this)[m].at(first + threadIdx.x),
                                    x + m * size + 4 * (first + threadIdx.x));
        }
        lab::async_commit();
    }

    // Gives up the stage of matrix m, and reads the matrix after it.
    template <bool Backwards>
    __device__ __forceinline__ Share<Backwards> move_on_from(int m) const {
        lab::async_wait<stages - 2>();
        __syncthreads();  // the next matrix has arrived, and both warps have read this one
        const auto share =
            (*this)[Backwards ? max(m - 1, 0) : min(m + 1, count - 1)].template share<Backwards>();
        fetch(Backwards ? m - stages : m + stages);
        return share;
    }

    // `band` has the first matrix in it already. A factor is read during the product before.
    template <bool Backwards, class Visit>
    __device__ __forceinline__ void multiply_along(Rows& band, const Visit& visit) const {
        auto factor = move_on_from<Backwards>(Backwards ? count - 1 : 0);
#pragma unroll 2
        for (int i = 1; i < count; i++) {
            const auto next = move_on_from<Backwards>(Backwards ? count - 1 - i : i);
            visit(i - 1);
            band = band * Factor<true>(factor);
            factor = next;
        }
        visit(count - 1);
    }
};

__device__ __forceinline__ void publish(uint4* slot, Rows& band) {
    band.for_vectors([&](int offset, double x, double y, double z, double w) {
        mmscan::publish(slot + (Rows::own_start() + offset) / 4, {float(x), float(y), float(z), float(w)});
    });
}

// Looks at a slot without waiting for the answer.
__device__ __forceinline__ Share<false> peek_at(const uint4* slot) {
    return Share<false>(
        [&](unsigned quad, int row, unsigned column) { return peek(slot + quad * side + row * 8 + column); });
}

template <int Count>
__device__ __forceinline__ bool are_published(const float4* floats) {
    bool all = true;
#pragma unroll
    for (int i = 0; i < Count; i++) all &= is_published(floats[i]);
    return __all_sync(~0u, all);
}

__device__ __forceinline__ Factor<false> await_factor(Share<false> seen, const uint4* slot) {
    for (int poll = 0; !are_published<4>(seen.vector[0]) || !are_published<4>(seen.vector[1]); poll++) {
        await_published(slot);  // asking for all of it again and again would slow the L2 cache down
        pause_after(poll);
        seen = peek_at(slot);
    }
    return Factor<false>(seen);
}

__device__ __forceinline__ Rows await_band(const uint4* slot) {
    Rows band;
    for (int poll = 0;; poll++) {
        float4 seen[4], *next = seen;
        band.for_vectors([&](int offset, double& x, double& y, double& z, double& w) {
            *next = peek(slot + (Rows::own_start() + offset) / 4);
            x = next->x, y = next->y, z = next->z, w = next->w;
            next++;
        });
        if (are_published<4>(seen)) return band;
        pause_after(poll);
    }
}

// The product of the runs up to `last`, transposed. If that one ends a group, this publishes the group's.
__device__ __forceinline__ Rows look_back(int last, RunShape shape, uint4* slots) {
    const int last_digit = (1 << shape.group_bits) - 1;
    Rows band;
    bool ends_group = true;
#pragma unroll 1
    for (int level = 0; level <= shape.levels; level++) {
        const bool top = level == shape.levels;
        const int index = last >> level * shape.group_bits,
                  earlier = top ? min(index, 1) : index & last_digit;
        uint4* const own = slots + long(index) * vectors;
        Share<false> seen = peek_at(earlier > 0 ? own - vectors : slots);
        if (level == 0) band = await_band(own);
#pragma unroll 1
        for (int back = 1; back <= earlier; back++) {
            const auto factor = await_factor(seen, own - back * vectors);
            if (back < earlier) seen = peek_at(own - (back + 1) * vectors);
            band = band * factor;
        }
        slots += slots_on_level(gridDim.x, shape.group_bits, level) * vectors;
        ends_group = ends_group && (top || earlier == last_digit);
        if (ends_group && level != shape.levels - 1)
            publish(top ? own : slots + long(index >> shape.group_bits) * vectors, band);
    }
    return band;
}

#endif

__global__ void __launch_bounds__(threads, resident)
    scan_runs([[maybe_unused]] Chunk chunk, [[maybe_unused]] RunShape shape) {
#if HAS_DOUBLE_TENSORS
    extern __shared__ float4 shared[];
    int& ticket = *reinterpret_cast<int*>(shared);  // there is no room for it beside the ring
    if (threadIdx.x == 0) ticket = gridDim.x > 1 ? take_ticket(chunk.scratch) : 0;
    __syncthreads();  // the ticket is there
    const int run = ticket;
    __syncthreads();  // and has been read
    const long offset = long(run) * shape.length * size;
    const Ring ring{reinterpret_cast<Stage*>(shared), chunk.x + offset,
                    min(shape.length, chunk.n - run * shape.length)};
    uint4* const slots = reinterpret_cast<uint4*>(chunk.scratch + ticket_floats);

#pragma unroll 1
    for (int m = ring.count - 1; m >= ring.count - stages; m--) ring.fetch(m);
    lab::async_wait<stages - 1>();
    __syncthreads();  // the last matrix has arrived
    Rows band = ring[ring.count - 1].transposed();
    // A part of a run may be far smaller than any Y. Shrunk factors leave it room only if it is scaled up.
    constexpr double headroom = 0x1p448;
    scale(band, headroom);
    ring.multiply_along<true>(band, [](int) {});
    scale(band, 1 / headroom);
    if (run == 0 && chunk.carry != nullptr) {
        band = band * Factor<false>(Share<true>([&](unsigned quad, int row, unsigned column) {
                   return as_float4(chunk.carry + 4 * (quad * side + row * 8 + column));
               }));
    }
    if (run < int(gridDim.x) - 1) publish(slots + long(run) * vectors, band);

    if (run > 0) {
        band = look_back(run - 1, shape, slots);
        const auto first = ring[0].share<false>();
        __syncthreads();  // so the first matrix's stage is free to turn the product back in
        band.for_vectors([&](int at, double x, double y, double z, double w) {
            ring[0].at((Rows::own_start() + at) / 4) = {float(x), float(y), float(z), float(w)};
        });
        __syncthreads();  // the product is whole
        band = ring[0].transposed() * Factor<true>(first);
    } else {
        band.load(chunk.carry != nullptr ? chunk.carry : chunk.x);
        if (chunk.carry != nullptr) band = band * Factor<true>(ring[0].share<false>());
    }
    float* const y = chunk.y + offset + Rows::own_start();
    ring.multiply_along<false>(band, [&](int m) {
        band.for_vectors([&](int at, double a, double b, double c, double d) {
            __stcs(&as_float4(y + m * size + at), float4{float(a), float(b), float(c), float(d)});
        });
    });
#endif
}

class TensorSinglePass : public DeviceScan {
  public:
    explicit TensorSinglePass(RunShape shape) : shape_(shape) {
        CUDA_CHECK(cudaFuncSetAttribute(scan_runs, cudaFuncAttributeMaxDynamicSharedMemorySize, ring_bytes));
        CUDA_CHECK(cudaFuncSetAttribute(scan_runs, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
    }

    size_t scratch_floats(int n) const override {
        return runs(n) == 1 ? 1 : look_back_floats(runs(n), shape_.group_bits, shape_.levels, side);
    }

    void phase_1(const Chunk& chunk, cudaStream_t stream) const override {
        CUDA_CHECK(cudaMemsetAsync(chunk.scratch, 0xff, scratch_floats(chunk.n) * sizeof(float), stream));
    }

    void phase_2(const Chunk&, cudaStream_t) const override {}

    lab::Launch phase_3(const Chunk& chunk, cudaStream_t stream) const override {
        scan_runs<<<runs(chunk.n), threads, ring_bytes, stream>>>(chunk, shape_);
        return {{runs(chunk.n), 1}, {threads, 1}};
    }

  private:
    static constexpr int ring_bytes = stages * size * sizeof(float);

    int runs(int n) const { return lab::ceil_div(n, shape_.length); }

    RunShape shape_;
};

}  // namespace

// Longer runs wait less often, but more of them must be fetched twice. A short scan should fill the card.
RunShape best_run_shape(int n) {
    const int filling = lab::ceil_div(n, resident * lab::device::multiprocessors());
    return {/*length=*/std::clamp(filling, 6, 32), /*group_bits=*/2, /*levels=*/3};
}

// The H200's memory is so fast that two passes, which wait for nobody, are quicker there.
bool prefers_tensor_single_pass(int b) {
    return b == side && best_units(b) == Units::double_tensors &&
           lab::device::name().find("H100") != std::string::npos;
}

std::unique_ptr<DeviceScan> make_tensor_single_pass(RunShape shape) {
    return std::make_unique<TensorSinglePass>(shape);
}

}  // namespace mmscan
