// Register tiling: a thread's small tile of a product. A vector is four floats of a row, moved as one float4.
#pragma once

#include <cuda_runtime.h>

namespace mmscan {

__device__ __forceinline__ float4& as_float4(float* address) { return *reinterpret_cast<float4*>(address); }
__device__ __forceinline__ float4 as_float4(const float* address) {
    return *reinterpret_cast<const float4*>(address);
}

template <int Rows, int Vectors>
struct RegisterTile {
    float4 sum[Rows][Vectors] = {};

    // Adds the terms of four values of k, in ascending order. left(i) is those four of the register tile's
    // row i, and right(k, j) is the register tile's vector j in the k-th of those rows of the right factor.
    template <class Left, class Right>
    __device__ __forceinline__ void add_four_terms(const Left& left, const Right& right) {
        float4 lefts[Rows];
#pragma unroll
        for (int i = 0; i < Rows; i++) lefts[i] = left(i);
#pragma unroll
        for (int k = 0; k < 4; k++) {
#pragma unroll
            for (int j = 0; j < Vectors; j++) {
                const float4 b = right(k, j);
#pragma unroll
                for (int i = 0; i < Rows; i++) {
                    const float a = k == 0   ? lefts[i].x
                                    : k == 1 ? lefts[i].y
                                    : k == 2 ? lefts[i].z
                                             : lefts[i].w;
                    float4& c = sum[i][j];
                    c = {fmaf(a, b.x, c.x), fmaf(a, b.y, c.y), fmaf(a, b.z, c.z), fmaf(a, b.w, c.w)};
                }
            }
        }
    }

    // Changes no value, but moves the sums to other registers. A vector that is stored needs four aligned
    // ones, as do the vectors of the right factor, and sums that are kept there collide with those in the
    // register banks.
    __device__ __forceinline__ void detach() {
#pragma unroll
        for (int e = 0; e < Rows * Vectors; e++) {
            float4& c = sum[e / Vectors][e % Vectors];
            c = {c.x + 0.0f, c.y + 0.0f, c.z + 0.0f, c.w + 0.0f};
        }
    }
};

// Which register tile a thread has, in a team that is `Across` register tiles wide. Each four lanes form a
// square, so that they fetch both factors in pairs. Shared memory then serves a warp's vectors in two turns
// and not in four.
template <int Across>
struct Place {
    __device__ explicit Place(unsigned member)
        : across(Across == 1 ? 0 : (member & 1) + member % (2 * Across) / 4 * 2),
          down(Across == 1 ? member : (member >> 1 & 1) + member / (2 * Across) * 2) {}
    int across, down;
};

}  // namespace mmscan
