// A row of small matrices in a block's shared memory, padded with zeros to Side, and products between them.
#pragma once

#include "common/device/async_copy.h"
#include "patch.cuh"

namespace mmscan {

template <int Side>
class Shelf {
  public:
    static constexpr int quads = Side * Side / 4;  // of a matrix

    __device__ explicit Shelf(float4* shared) : shared_(shared) {}

    __device__ float4& quad(int matrix, int index) const {
        return shared_[scrambled(matrix * quads + index)];
    }

    // Fills `count` places from `first` on with matrices of b by b, and with zeros after `present` of them.
    __device__ void start_loading(int first, int count, const float* from, int present, int b) const {
        if (b == Side) {
#pragma unroll 4
            for (int q = threadIdx.x; q < count * quads; q += blockDim.x)
                lab::async_copy<16>(&quad(first, q), from + 4 * q, q < present * quads);
        } else {
            for_padded_floats(first, count, b, [&](float& place, int source, bool inside) {
                lab::async_copy<4>(&place, from + source, inside && source < present * b * b);
            });
        }
        lab::async_commit();
    }

    __device__ void store(int first, int count, float* to, int b) const {
        if (b == Side) {
#pragma unroll 4
            for (int q = threadIdx.x; q < count * quads; q += blockDim.x)
                quad_at(to + 4 * q) = quad(first, q);
        } else {
            for_padded_floats(first, count, b, [&](const float& place, int target, bool inside) {
                if (inside) to[target] = place;
            });
        }
    }

    // For j < count: the matrix at right + j * step is multiplied from the left by the one `gap` before it.
    // The whole block calls it, and it ends with a barrier.
    __device__ void multiply_pairs(int count, int right, int step, int gap) const {
        const int teams = blockDim.x / team, mine = threadIdx.x / team,
                  first_of_warp = threadIdx.x / 32 * 32 / team;
        for (int done = 0; done + first_of_warp < count; done += teams) {
            const int target = right + (done + mine) * step;
            const bool active = done + mine < count;
            Sums sums;
            if (active) sums = product(target - gap, target);
            if (team > 1) __syncwarp();  // the team has read the matrix that it replaces
            const int start = scrambled(target * quads + own_quad());
            if (active)
                for_own_quads(sums,
                              [&](int index, float4 value) { shared_[start ^ scrambled(index)] = value; });
        }
        __syncthreads();
    }

    // Calls take(index, quad) for each quad of a product, and changes nothing here.
    template <class Take>
    __device__ void hand_over_product(int left, int right, const Take& take) const {
        if (threadIdx.x >= team) return;
        for_own_quads(product(left, right),
                      [&](int index, float4 value) { take(own_quad() + index, value); });
    }

  private:
    // A thread has one quad in every `across`-th row. A matrix of 2 by 2 is a single quad.
    static constexpr int across = Side == 2 ? 1 : Side / 4, team = across * across, rows = Side == 2 ? 1 : 4;
    using Sums = Patch<rows, 1>;

    // A tree steps through the matrices in powers of two, which would all fall into the same banks. So the
    // higher bits of a quad's number are folded into its bank. scrambled(a ^ b) = scrambled(a) ^
    // scrambled(b).
    __device__ static constexpr int scrambled(int index) {
        const int folded = index >> 3 ^ index >> 9;
        return index ^ ((folded ^ folded >> 3) & 7);
    }

    __device__ static int own_quad() {
        const Place<across> place(threadIdx.x % team);
        return place.down * across + place.across;
    }

    template <class Take>
    __device__ static void for_own_quads(const Sums& sums, const Take& take) {
#pragma unroll
        for (int i = 0; i < rows; i++) take(i * team, sums.sum[i][0]);
    }

    __device__ Sums product(int left, int right) const {
        Sums sums;
        if constexpr (Side == 2) {
            const float4 a = quad(left, 0), b = quad(right, 0);
            sums.sum[0][0] = {fmaf(a.y, b.z, fmaf(a.x, b.x, 0)), fmaf(a.y, b.w, fmaf(a.x, b.y, 0)),
                              fmaf(a.w, b.z, fmaf(a.z, b.x, 0)), fmaf(a.w, b.w, fmaf(a.z, b.y, 0))};
        } else {
            const Place<across> place(threadIdx.x % team);
            const int a = scrambled(left * quads + place.down * across),
                      b = scrambled(right * quads + place.across);
#pragma unroll
            for (int k = 0; k < across; k++) {
                sums.add_four_terms([&](int i) { return offset(a, i * team + k); },
                                    [&](int dk, int) { return offset(b, (4 * k + dk) * across); });
            }
        }
        return sums;
    }

    // The quad `index` after a scrambled `start` that has no bit in common with it. Above the bank's three
    // bits, that is an addition, which a load does for free.
    __device__ float4 offset(int start, int index) const {
        return (shared_ + (start ^ (scrambled(index) & 7)))[index & ~7];
    }

    template <class Visit>
    __device__ void for_padded_floats(int first, int count, int b, const Visit& visit) const {
#pragma unroll 4
        for (unsigned e = threadIdx.x; e < unsigned(count) * Side * Side; e += blockDim.x) {
            const int matrix = e / (Side * Side), row = e / Side % Side, column = e % Side;
            visit(reinterpret_cast<float*>(&quad(first, e / 4))[e % 4], (matrix * b + row) * b + column,
                  row < b && column < b);
        }
    }

    float4* shared_;
};

}  // namespace mmscan
