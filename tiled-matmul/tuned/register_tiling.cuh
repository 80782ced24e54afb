// Register tiling: a block's tile passes through shared memory, and each thread sums a small tile of it.
#pragma once

#include "common/device/async_copy.h"
#include "operands.h"

namespace matmul::tuned {

// Sizes has these constants:
//   rows, columns                  a block's tile
//   thread_rows, thread_columns    a thread's share of it
//   threads_along_a                the threads that copy neighbours in one row of A
//   blocks_at_once                 on one multiprocessor
template <class Sizes>
struct Tiling : Sizes {
    static constexpr int depth = 16;  // a k-tile covers this many values of k
    static constexpr int threads =
        Sizes::rows / Sizes::thread_rows * (Sizes::columns / Sizes::thread_columns);
    static constexpr int lanes_down = 4, lanes_across = 8;  // in a warp
};

// `depth` columns of the tile's rows of A, and as many rows of its columns of B. A is transposed, so that one
// 16-byte load gives a thread four rows. Its padding spreads the transposing writes over all banks.
template <class T>
struct alignas(16) KTile {
    float a[T::depth][T::rows + 32 / T::threads_along_a];
    float b[T::depth][T::columns];
};

// A thread's share of copying one k-tile after another from global memory.
template <class T>
class Fetcher {
  public:
    __device__ Fetcher(const Operands& operands, int top, int left, int first_k)
        : pitch_(operands.pitch),
          a_(operands.a + size_t(top + a_row()) * pitch_ + first_k + a_k()),
          b_(operands.b + size_t(first_k + b_k()) * pitch_ + left + b_column()) {}

    // Starts one of `parts` equal shares of the copies.
    __device__ void fetch(KTile<T>& k_tile, int part = 0, int parts = 1) const {
        constexpr int a_copies = T::rows * T::depth / T::threads,
                      a_copies_in_row = T::depth / T::threads_along_a;
#pragma unroll
        for (int copy = part * a_copies / parts; copy < (part + 1) * a_copies / parts; copy++) {
            const int k = copy % a_copies_in_row * T::threads_along_a;
            const int row = copy / a_copies_in_row * (T::threads / T::threads_along_a);
            lab::async_copy<4>(&k_tile.a[a_k() + k][a_row() + row], a_ + size_t(row) * pitch_ + k);
        }
        constexpr int b_copies = T::columns / 4 / b_threads_across;
#pragma unroll
        for (int copy = part * b_copies / parts; copy < (part + 1) * b_copies / parts; copy++) {
            const int column = copy * 4 * b_threads_across;
            lab::async_copy<16>(&k_tile.b[b_k()][b_column() + column], b_ + column);
        }
    }

    __device__ void advance() {
        a_ += T::depth;
        b_ += size_t(T::depth) * pitch_;
    }

  private:
    static constexpr int b_threads_across = T::threads / T::depth;  // so each thread keeps to one row of B

    __device__ static int a_row() { return threadIdx.x / T::threads_along_a; }
    __device__ static int a_k() { return threadIdx.x % T::threads_along_a; }
    __device__ static int b_k() { return threadIdx.x / b_threads_across; }
    __device__ static int b_column() { return threadIdx.x % b_threads_across * 4; }

    int pitch_;
    const float* a_;
    const float* b_;
};

// What a register tile needs for one k: a column of A and a row of B.
template <class T>
struct alignas(16) Fragments {
    float a[T::thread_rows];
    float b[T::thread_columns];
};

// A thread's sums. They are squares of 4 by 4, interleaved with those of the warp's other lanes, so that
// neighbouring lanes load neighbouring 16 bytes.
template <class T>
class RegisterTile {
  public:
    __device__ RegisterTile() {
        // Shared memory serves a 16-byte load twice as fast if lanes 1 or 2 apart want the same address. So
        // of every four lanes, two and two share their rows, and two and two their columns.
        const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
        const int of_8 = (lane & 1) | (lane >> 1 & 6), of_4 = (lane >> 1 & 1) | (lane >> 3 & 2);
        constexpr int warp_rows = T::lanes_down * T::thread_rows,
                      warp_columns = T::lanes_across * T::thread_columns;
        top_ = warp / (T::columns / warp_columns) * warp_rows + 4 * of_4;
        left_ = warp % (T::columns / warp_columns) * warp_columns + 4 * of_8;
    }

    __device__ void load_fragments(Fragments<T>& fragments, const KTile<T>& k_tile, int k) const {
#pragma unroll
        for (int i = 0; i < T::thread_rows; i += 4) copy_four(&fragments.a[i], &k_tile.a[k][row(i)]);
#pragma unroll
        for (int j = 0; j < T::thread_columns; j += 4) copy_four(&fragments.b[j], &k_tile.b[k][column(j)]);
    }

    // The loop snakes, so that each fmaf shares a factor with the one before. The register file can deliver
    // only two operands a cycle, and the third has to come from the cache that holds the last ones.
    __device__ void add_products(const Fragments<T>& fragments) {
#pragma unroll
        for (int i = 0; i < T::thread_rows; i++) {
#pragma unroll
            for (int step = 0; step < T::thread_columns; step++) {
                const int j = i % 2 == 0 ? step : T::thread_columns - 1 - step;
                sums_[i][j] = fmaf(fragments.a[i], fragments.b[j], sums_[i][j]);
            }
        }
    }

    // Another block wrote these sums, so they are read past the L1 cache.
    __device__ void load(const float* tile, int pitch) {
#pragma unroll
        for (int i = 0; i < T::thread_rows; i++) {
#pragma unroll
            for (int j = 0; j < T::thread_columns; j += 4) {
                const float4 four =
                    __ldcg(reinterpret_cast<const float4*>(tile + size_t(row(i)) * pitch + column(j)));
                sums_[i][j] = moved(four.x), sums_[i][j + 1] = moved(four.y);
                sums_[i][j + 2] = moved(four.z), sums_[i][j + 3] = moved(four.w);
            }
        }
    }

    __device__ void store(float* tile, int pitch) const {
#pragma unroll
        for (int i = 0; i < T::thread_rows; i++) {
#pragma unroll
            for (int j = 0; j < T::thread_columns; j += 4) {
                const float* sums = &sums_[i][j];
                *reinterpret_cast<float4*>(tile + size_t(row(i)) * pitch + column(j)) =
                    make_float4(moved(sums[0]), moved(sums[1]), moved(sums[2]), moved(sums[3]));
            }
        }
    }

  private:
    __device__ int row(int i) const { return top_ + i / 4 * 4 * T::lanes_down + i % 4; }
    __device__ int column(int j) const { return left_ + j / 4 * 4 * T::lanes_across + j % 4; }

    __device__ static void copy_four(float* to, const float* from) {
        const float4 four = *reinterpret_cast<const float4*>(from);
        to[0] = four.x, to[1] = four.y, to[2] = four.z, to[3] = four.w;
    }

    // The same value in another register. A 16-byte access needs four registers in a row, and sums that are
    // tied to those collide with the factors in the register banks.
    __device__ static float moved(float value) { return __fadd_rn(value, -0.0f); }

    int top_, left_;
    float sums_[T::thread_rows][T::thread_columns] = {};
};

}  // namespace matmul::tuned
