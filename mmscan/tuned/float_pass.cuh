// A pass for any B from 17 to 128, on any card, with register tiling and a multistage pipeline. A team of
// threads multiplies its way along a run. Each thread sums a small tile of the product in registers, while
// the next rows of X arrive in a ring buffer in shared memory. A row of the running product depends on no
// other row, so a large one is cut into bands, a block for each.
#pragma once

#include <numeric>

#include "common/device/async_copy.h"
#include "common/device/launch.h"
#include "pass.cuh"
#include "register_tile.cuh"

namespace mmscan {

// What follows from one of pass_sizes.h. A slice is the rows of X that fill one stage of the ring.
template <class S>
struct RunLayout : S {
    static constexpr int bands = S::side / S::band_rows, thread_vectors = S::thread_columns / 4;
    static constexpr int across = S::side / S::thread_columns, down = S::band_rows / S::thread_rows;
    static constexpr int team = across * down, threads = team * S::teams;
    static constexpr int slice_floats = S::slice_rows * S::side;
    static constexpr int lanes_per_row = std::gcd(team, S::side);
    static_assert(S::slice_rows % (team / lanes_per_row) == 0 && S::band_rows % S::slice_rows == 0,
                  "rows are dealt evenly");
    static_assert(32 % (2 * across) == 0, "a row of register tiles lies within a warp");
    static_assert(slice_floats % (4 * team) == 0 && S::side % S::slice_rows == 0, "slices divide evenly");

    // Each row of register tiles is shifted, so that those which are used at once lie in different banks.
    HOST_DEVICE static constexpr int row_start(int row) {
        const int group = row / S::thread_rows;
        return row * S::side + group * ((48 - S::thread_rows * S::side % 32) % 32) + group / 2 * 4;
    }
    static constexpr int product_floats = row_start(S::band_rows - 1) + S::side;
};

template <class L>
class RunTeam {
  public:
    __device__ RunTeam(float* shared, int b, int band)
        : product_(shared),
          ring_(shared + L::product_floats),
          b_(b),
          top_(band * L::band_rows),
          member_(threadIdx.x % L::team),
          place_(member_) {}

    // The running product's band, from and to a whole matrix of any side.
    __device__ void load(const float* matrix, int side) {
        for_floats<L::band_rows>(side - top_, side, [&](int row, int column, bool inside) {
            lab::async_copy<4>(product_ + L::row_start(row) + column, matrix + (top_ + row) * side + column,
                               inside);
        });
    }
    __device__ void store(float* matrix, int side) const {
        for_floats<L::band_rows>(side - top_, side, [&](int row, int column, bool inside) {
            const float value = product_[L::row_start(row) + column];
            if (inside) (matrix + (top_ + row) * side)[column] = value;
        });
    }

    __device__ void start_fetching(const float* first, int count) {
        if constexpr (L::teams > 1) {  // a team that only keeps company may read stages that it never fetched
            for (int e = member_; e < L::stages * L::slice_floats; e += L::team) ring_[e] = 0;
            __syncwarp();  // the zeros do not land on top of a copy
        }
        source_ = first;
        unfetched_ = count;
        for (int stage = 0; stage < L::stages - 1; stage++) fetch_slice(stage);
    }

    // Multiplies the running product by the next matrix of X, and writes it to `y` unless that is null.
    // A team whose run has ended is not `active`, and only keeps the barriers company.
    __device__ void step(bool active, float* y) {
        RegisterTile<L::thread_rows, L::thread_vectors> sums;
        float* const rows = product_ + L::row_start(place_.down * L::thread_rows);
#pragma unroll 1
        for (int k = 0; k < b_; k += L::slice_rows) {
            lab::async_wait<L::stages - 2>();
            __syncthreads();  // this slice and the product are whole, and the slice before is used up
            fetch_slice(stage_ == 0 ? L::stages - 1 : stage_ - 1);
            add_slice(sums, rows + k, ring_ + stage_ * L::slice_floats + 4 * place_.across);
            stage_ = stage_ == L::stages - 1 ? 0 : stage_ + 1;
        }
        __syncwarp();  // the threads that read these rows have finished
        sums.detach();
        if (active) write_sums(sums, rows);
        if (b_ == L::side) {
            if (y != nullptr) write_sums(sums, y + (top_ + place_.down * L::thread_rows) * L::side);
        } else {
            __syncthreads();  // the product is whole
            if (y != nullptr) store(y, b_);
        }
    }

  private:
    using Sums = RegisterTile<L::thread_rows, L::thread_vectors>;

    // Deals out the floats of `Rows` padded rows, and says which are within `rows` by `columns`.
    template <int Rows, class Visit>
    __device__ void for_floats(int rows, int columns, const Visit& visit) const {
        constexpr int lanes = L::lanes_per_row;
#pragma unroll 4
        for (int done = 0; done < Rows; done += L::team / lanes) {
#pragma unroll
            for (int left = 0; left < L::side; left += lanes) {
                const int row = done + unsigned(member_) / lanes, column = left + unsigned(member_) % lanes;
                visit(row, column, row < rows && column < columns);
            }
        }
    }

    __device__ void fetch_slice(int stage) {
        if (unfetched_ > 0) {
            float* const slice = ring_ + stage * L::slice_floats;
            const int rows = min(L::slice_rows, b_ - source_row_);
            if (b_ == L::side) {
#pragma unroll
                for (int e = 0; e < L::slice_floats; e += 4 * L::team)
                    lab::async_copy<16>(slice + 4 * member_ + e, source_ + 4 * member_ + e);
            } else {
                for_floats<L::slice_rows>(rows, b_, [&](int row, int column, bool inside) {
                    lab::async_copy<4>(slice + row * L::side + column, source_ + row * b_ + column, inside);
                });
            }
            source_ += rows * b_;
            source_row_ += rows;
            if (source_row_ == b_) source_row_ = 0, unfetched_--;
        }
        lab::async_commit();
    }

    // A register tile's vectors lie `across` vectors apart, so that neighbouring threads touch neighbouring
    // memory.
    __device__ static void add_slice(Sums& sums, const float* left, const float* right) {
#pragma unroll
        for (int k = 0; k < L::slice_rows; k += 4) {
            sums.add_four_terms(
                [&](int i) { return as_float4(left + i * L::side + k); },
                [&](int dk, int j) { return as_float4(right + (k + dk) * L::side + 4 * L::across * j); });
        }
    }

    __device__ void write_sums(const Sums& sums, float* rows) const {
#pragma unroll
        for (int i = 0; i < L::thread_rows; i++) {
#pragma unroll
            for (int j = 0; j < L::thread_vectors; j++)
                as_float4(rows + 4 * place_.across + i * L::side + 4 * L::across * j) = sums.sum[i][j];
        }
    }

    float *const product_, *const ring_;
    const int b_, top_, member_;
    const Place<L::across> place_;
    const float* source_ = nullptr;
    int source_row_ = 0, unfetched_ = 0, stage_ = 0;
};

template <class L>
__global__ void __launch_bounds__(L::threads, L::resident) pass_on_float_units(Pass pass) {
    static_assert(L::teams == 1 || L::threads == 32, "teams that share a block vote as one warp");
    __shared__ __align__(16) float shared[L::teams][L::product_floats + L::stages * L::slice_floats];
    RunTeam<L> team(shared[threadIdx.x / L::team], pass.b, blockIdx.x % L::bands);
    const int index = blockIdx.x / L::bands * L::teams + threadIdx.x / L::team;
    const bool has_run = L::teams == 1 || index < pass.runs;
    const Run run(pass, has_run ? index : 0, L::side);
    const int end = has_run ? run.end : 0;
    const long size = pass.b * pass.b;

    team.load(run.start, run.start_side);
    lab::async_commit();
    team.start_fetching(pass.x + run.next * size, end - run.next);
    lab::async_wait<L::stages - 1>();
    if (has_run && run.copies_first(pass))
        team.store(pass.y, pass.b);  // each thread what it has loaded itself

    for (long n = run.next; L::teams == 1 ? n < end : __any_sync(~0u, n < end); n++)
        team.step(n < end, pass.y != nullptr && n < end ? pass.y + n * size : nullptr);
    __syncthreads();  // the product is whole
    if (has_run && pass.y == nullptr) team.store(run.total, L::side);
}

template <class Sizes>
PassKernel float_pass_kernel() {
    using L = RunLayout<Sizes>;
    return {pass_on_float_units<L>, L::side, L::threads, L::teams, L::bands, L::resident, L::shortest_run};
}

}  // namespace mmscan
