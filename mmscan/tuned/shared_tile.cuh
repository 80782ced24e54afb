// A tile of the scan: a row of small matrices in a block's shared memory, padded with zeros to Side and
// swizzled to avoid bank conflicts, and products between them.
#pragma once

#include "common/device/async_copy.h"
#include "register_tile.cuh"

namespace mmscan {

constexpr int tile_threads = 256;

template <int Side>
class SharedTile {
  public:
    static constexpr int vectors = Side * Side / 4;  // of a matrix

    __device__ explicit SharedTile(float4* shared) : shared_(shared) {}

    __device__ float4& vector(int matrix, unsigned index) const { return shared_[swizzled(matrix, index)]; }

    // Fills `count` places from `first` on with matrices of b by b, and with zeros after `present` of them.
    __device__ void start_loading(int first, int count, const float* from, int present, int b) const {
        if (b == Side) {
            for_vectors(first, count, [&](float4& place, int q) {
                lab::async_copy<16>(&place, from + 4 * q, q < present * vectors);
            });
        } else {
            for_padded_floats(first, count, b, [&](float& place, int source, bool inside) {
                lab::async_copy<4>(&place, from + source, inside && source < present * b * b);
            });
        }
        lab::async_commit();
    }

    __device__ void store(int first, int count, float* to, int b) const {
        if (b == Side) {
            for_vectors(first, count, [&](const float4& place, int q) { as_float4(to + 4 * q) = place; });
        } else {
            for_padded_floats(first, count, b, [&](const float& place, int target, bool inside) {
                if (inside) to[target] = place;
            });
        }
    }

    // For j < count: the matrix at right + j * step is multiplied from the left by the one `gap` before it.
    // The whole block calls it, and it ends with a barrier.
    __device__ void multiply_pairs(int count, int right, int step, int gap) const {
        // NOLINTNEXTLINE(bugprone-branch-clone): the two are alike only for Side 2
        if (few_rows < many_rows && count * team<few_rows> <= tile_threads) {
            multiply_in_teams<few_rows>(count, right, step, gap);
        } else {
            multiply_in_teams<many_rows>(count, right, step, gap);
        }
        __syncthreads();
    }

    // Calls take(index, vector) for each vector of a product, and changes nothing here.
    template <class Take>
    __device__ void hand_over_product(int left, int right, const Take& take) const {
        if (threadIdx.x >= team<few_rows>) return;
        const RegisterTile<few_rows, 1> sums = product<few_rows>(left, right);
#pragma unroll
        for (int i = 0; i < few_rows; i++) take(own_vector<few_rows>() + i * team<few_rows>, sums.sum[i][0]);
    }

  private:
    // A thread has one vector in each of a few rows of a product. Many rows save loads. Near the top of a
    // tree threads are idle anyway, and few rows save time. A matrix of 2 by 2 is a single vector.
    static constexpr int many_rows = Side == 2 ? 1 : 4, few_rows = Side == 16 ? 2 : 1;
    static constexpr int across = Side == 2 ? 1 : Side / 4;
    template <int Rows>
    static constexpr int team = vectors / Rows;

    // A tree steps through the matrices in powers of two, which would all fall into the same banks. So the
    // higher bits of a vector's number are folded into its bank. With a half-warp or more for each matrix, it
    // is enough to keep rows apart. Either way the swizzled a ^ b is the swizzled a ^ the swizzled b.
    __device__ static constexpr int swizzled(int matrix, unsigned index) {
        if (Side == 16) return matrix * vectors + int(index ^ (index >> 3 & 1));
        const unsigned number = matrix * vectors + index, folded = number >> 3 ^ number >> 9;
        return int(number ^ ((folded ^ folded >> 3) & 7));
    }

    // A matrix's vector start + index, where the two have no bit in common. Above the three bits of the bank
    // that is an addition, which a load does for free when `index` is a constant.
    __device__ float4& vector(int matrix, int start, int index) const {
        if (Side == 16)
            return (shared_ + matrix * vectors + (swizzled(0, start) ^ (swizzled(0, index) & 1)))[index & ~1];
        return (shared_ + (swizzled(matrix, start) ^ (swizzled(0, index) & 7)))[index & ~7];
    }

    template <int Rows>
    __device__ static int own_vector() {
        const Place<across> place(threadIdx.x % team<Rows>);
        return place.down * across + place.across;
    }

    template <int Rows>
    __device__ RegisterTile<Rows, 1> product(int left, int right) const {
        RegisterTile<Rows, 1> sums;
        if constexpr (Side == 2) {
            const float4 a = vector(left, 0), b = vector(right, 0);
            sums.sum[0][0] = {fmaf(a.y, b.z, fmaf(a.x, b.x, 0)), fmaf(a.y, b.w, fmaf(a.x, b.y, 0)),
                              fmaf(a.w, b.z, fmaf(a.z, b.x, 0)), fmaf(a.w, b.w, fmaf(a.z, b.y, 0))};
        } else {
            const Place<across> place(threadIdx.x % team<Rows>);
#pragma unroll
            for (int k = 0; k < across; k++) {
                sums.add_four_terms(
                    [&](int i) { return vector(left, place.down * across, i * team<Rows> + k); },
                    [&](int dk, int) { return vector(right, place.across, (4 * k + dk) * across); });
            }
        }
        return sums;
    }

    template <int Rows>
    __device__ void multiply_in_teams(int count, int right, int step, int gap) const {
        const int mine = threadIdx.x / team<Rows>, first_of_warp = threadIdx.x / 32 * 32 / team<Rows>;
#pragma unroll 1
        for (int done = 0; done + first_of_warp < count; done += tile_threads / team<Rows>) {
            const int target = right + (done + mine) * step;
            const bool active = team<Rows> == 32 || done + mine < count;
            RegisterTile<Rows, 1> sums;
            if (active) sums = product<Rows>(target - gap, target);
            if (team<Rows> != 1) __syncwarp();  // the team has read the matrix that it replaces
#pragma unroll
            for (int i = 0; i < Rows; i++) {
                if (active) vector(target, own_vector<Rows>(), i * team<Rows>) = sums.sum[i][0];
            }
        }
    }

    template <class Visit>
    __device__ void for_vectors(int first, int count, const Visit& visit) const {
#pragma unroll 4
        for (int q = threadIdx.x, matrix = first; q < count * vectors;
             q += tile_threads, matrix += tile_threads / vectors)
            visit(vector(matrix, threadIdx.x), q);
    }

    // A block covers whole matrices at a time, so a thread stays with one element.
    template <class Visit>
    __device__ void for_padded_floats(int first, int count, int b, const Visit& visit) const {
        const int element = threadIdx.x % (Side * Side), row = element / Side, column = element % Side;
#pragma unroll 4
        for (int matrix = threadIdx.x / (Side * Side); matrix < count;
             matrix += tile_threads / (Side * Side)) {
            visit(reinterpret_cast<float*>(&vector(first + matrix, element / 4))[element % 4],
                  (matrix * b + row) * b + column, row < b && column < b);
        }
    }

    float4* shared_;
};

}  // namespace mmscan
