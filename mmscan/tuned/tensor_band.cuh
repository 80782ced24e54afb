// Products for B = 32 and 64 on the H100's double-precision tensor cores. Those have the peak rate of the
// float units but come much closer to it, and they round to nearest. (Those for shorter floats truncate, and
// over a long scan that bias grows past the check's limit.)
//
// A warp keeps 16 rows of the running product in registers. The order of k is free, and with the right one a
// lane's share of a product is just what it must bring to the next. So only X goes through shared memory.
#pragma once

#include "register_tile.cuh"

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define HAS_DOUBLE_TENSORS 1
#else
#define HAS_DOUBLE_TENSORS 0
#endif

namespace mmscan {

// A lane's share of a tile of 16 by 8. With g = lane / 4 and t = lane % 4, at[i][j] is in row g + 8i. Its
// column is 2t + j where the tile is a sum, and t + 4j where it is a left factor.
struct Tile {
    double at[2][2];
};

// sum += left * right, for a whole warp. `right` is 8 by 8, and a lane brings rows t and t + 4 of column g.
__device__ __forceinline__ void multiply_add(Tile& sum, const Tile& left, double upper, double lower) {
#ifdef __CUDA_ARCH__
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, "
        "{%0, %1, %2, %3};"
        : "+d"(sum.at[0][0]), "+d"(sum.at[0][1]), "+d"(sum.at[1][0]), "+d"(sum.at[1][1])
        : "d"(left.at[0][0]), "d"(left.at[1][0]), "d"(left.at[0][1]), "d"(left.at[1][1]), "d"(upper),
          "d"(lower));
#else
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    for (int k = 0; k < 8; k++) {
        double a[2], b[2];
        for (int i = 0; i < 2; i++) {
            a[i] = __shfl_sync(~0u, left.at[i][k / 4], 4 * g + k % 4);
            b[i] = __shfl_sync(~0u, k < 4 ? upper : lower, 4 * (2 * t + i) + k % 4);
        }
        for (int e = 0; e < 4; e++) sum.at[e / 2][e % 2] = fma(a[e / 2], b[e % 2], sum.at[e / 2][e % 2]);
    }
#endif
}

// A warp's rows. Four tiles share 32 columns in such a way that a lane has whole vectors:
// tiles[r][s][e].at[i][j] is in row 16r + 8i + g, column 32s + 16j + 4t + e.
template <int Side, int RowTiles>
struct Band {
    static constexpr int strips = Side / 32;
    Tile tiles[RowTiles][strips][4] = {};

    // Where this lane's first vector is in a whole matrix.
    __device__ static unsigned own_start() {
        return (threadIdx.x / 32 * 16 * RowTiles + threadIdx.x % 32 / 4) * Side + threadIdx.x % 4 * 4;
    }

    // Calls visit(offset from own_start(), the vector's four elements).
    template <class Visit>
    __device__ __forceinline__ void for_vectors(const Visit& visit) {
#pragma unroll
        for (int vector = 0; vector < 4 * strips * RowTiles; vector++) {
            const int j = vector % 2, s = vector / 2 % strips, i = vector / 2 / strips % 2,
                      r = vector / 4 / strips;
            Tile(&four)[4] = tiles[r][s];
            visit((16 * r + 8 * i) * Side + 32 * s + 16 * j, four[0].at[i][j], four[1].at[i][j],
                  four[2].at[i][j], four[3].at[i][j]);
        }
    }

    __device__ __forceinline__ void load(const float* matrix) {
        const float* const own = matrix + own_start();
        for_vectors([&](int offset, double& x, double& y, double& z, double& w) {
            const float4 vector = as_float4(own + offset);
            x = vector.x, y = vector.y, z = vector.z, w = vector.w;
        });
    }

    __device__ __forceinline__ void store(float* matrix) {
        float* const own = matrix + own_start();
        for_vectors([&](int offset, double x, double y, double z, double w) {
            // As a plain assignment, nvcc splits this into four stores.
            __stcg(&as_float4(own + offset), float4{float(x), float(y), float(z), float(w)});
        });
    }

    // Where a vector of X lies in shared memory. Lanes read rows that are 4 apart, so a swizzle gives those
    // different banks.
    __device__ static int swizzled(unsigned row, unsigned vector) {
        return row * Side + 4 * (vector ^ row / 4 % 4);
    }

    __device__ __forceinline__ Band times(const float* x) const {
        const unsigned g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
        const float* const own = x + swizzled(4 * t, g % 2 * 4 + g / 2);
        Band product;
#pragma unroll
        for (int k = 0; k < 4 * strips; k++) {
#pragma unroll
            for (int s = 0; s < strips; s++) {
                const float* const row = own + (k / 4 * 32 + k % 4) * Side + 32 * s;
                const float4 upper = as_float4(row), lower = as_float4(row + 16 * Side);
#pragma unroll
                for (int r = 0; r < RowTiles; r++) {
                    const Tile& left = tiles[r][k / 4][k % 4];
                    multiply_add(product.tiles[r][s][0], left, upper.x, lower.x);
                    multiply_add(product.tiles[r][s][1], left, upper.y, lower.y);
                    multiply_add(product.tiles[r][s][2], left, upper.z, lower.z);
                    multiply_add(product.tiles[r][s][3], left, upper.w, lower.w);
                }
            }
        }
        return product;
    }
};

}  // namespace mmscan
