// Cooperative groups: the grid, the block, and sets of a warp's lanes.
#pragma once

#include "cuda_runtime.h"

namespace cuda_host {

inline unsigned volume_of(dim3 size) { return size.x * size.y * size.z; }
inline unsigned rank_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned own_lane() { return rank_in_block() % warpSize; }

// The caller's lane, and those that share an aligned run of `count` lanes with it.
inline unsigned tile_lanes(unsigned count) { return ~0u >> (warpSize - count) << (own_lane() & -count); }

// Some lanes of a warp, ranked from the lowest.
class Lanes {
  public:
    Lanes(unsigned lanes, unsigned meta_rank, unsigned meta_size)
        : mask(lanes), meta_rank_(meta_rank), meta_size_(meta_size) {}

    unsigned size() const { return __popc(mask); }
    unsigned num_threads() const { return size(); }
    unsigned thread_rank() const { return __popc(mask & ((1u << own_lane()) - 1)); }
    unsigned meta_group_rank() const { return meta_rank_; }
    unsigned meta_group_size() const { return meta_size_; }
    void sync() const { __syncwarp(mask); }

    int any(int predicate) const { return __any_sync(mask, predicate); }
    int all(int predicate) const { return __all_sync(mask, predicate); }
    unsigned ballot(int predicate) const { return ranks_of(__ballot_sync(mask, predicate)); }
    template <class T>
    unsigned match_any(T value) const {
        return ranks_of(__match_any_sync(mask, value));
    }

    template <class T>
    T shfl(T value, unsigned rank) const {
        uint64_t words[(sizeof(T) + 7) / 8] = {};
        __builtin_memcpy(words, &value, sizeof value);
        const unsigned lane = lane_of(rank % size());
        for (uint64_t& word : words) word = __shfl_sync(mask, word, lane);
        __builtin_memcpy((void*)&value, words, sizeof value);
        return value;
    }
    template <class T>
    T shfl_up(T value, unsigned delta) const {
        const unsigned rank = thread_rank();
        return shfl(value, delta <= rank ? rank - delta : rank);
    }
    template <class T>
    T shfl_down(T value, unsigned delta) const {
        const unsigned rank = thread_rank();
        return shfl(value, delta < size() - rank ? rank + delta : rank);
    }

    unsigned lane_of(unsigned rank) const {
        const unsigned first = __builtin_ctz(mask), run = mask >> first;
        if (!(run & (run + 1))) return first + rank;
        unsigned rest = mask;
        for (; rank > 0; --rank) rest &= rest - 1;
        return __builtin_ctz(rest);
    }

    unsigned mask;

  private:
    unsigned ranks_of(unsigned lanes) const {
        unsigned ranks = 0;
        for (unsigned rest = lanes; rest; rest &= rest - 1)
            ranks |= 1u << __popc(mask & ((rest & -rest) - 1));
        return ranks;
    }

    unsigned meta_rank_, meta_size_;
};

}  // namespace cuda_host

namespace cooperative_groups {

// The checker tells barriers apart by their addresses, so each sync() is inlined where it is written.
struct thread_block {
    __attribute__((always_inline)) static void sync() { __syncthreads(); }
    static unsigned size() { return cuda_host::volume_of(blockDim); }
    static unsigned num_threads() { return size(); }
    static unsigned thread_rank() { return cuda_host::rank_in_block(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }
};

struct grid_group {
    __attribute__((always_inline)) static void sync() { cuda_host::via::meet_grid(); }
    static bool is_valid() { return cuda_host::is_launch_cooperative(); }
    static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
    static unsigned long long size() { return num_blocks() * thread_block::size(); }
    static unsigned long long num_threads() { return size(); }
    static unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }
    static unsigned long long thread_rank() {
        return block_rank() * thread_block::size() + thread_block::thread_rank();
    }
    static dim3 block_index() { return blockIdx; }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    static dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z};
    }
};

struct coalesced_group : cuda_host::Lanes {
    explicit coalesced_group(const Lanes& lanes) : Lanes(lanes) {}
};

template <unsigned Size, class Parent = void>
struct thread_block_tile : cuda_host::Lanes {
    static_assert(Size <= warpSize, "'tiles_of_several_warps' is not declared in the host executor");
    static_assert(Size > 0 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");

    explicit thread_block_tile(const Lanes& lanes) : Lanes(lanes) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other>& other) : Lanes(other) {}

    static constexpr unsigned size() { return Size; }
    static constexpr unsigned num_threads() { return Size; }
    static unsigned thread_rank() { return cuda_host::rank_in_block() % Size; }
    template <class T>
    T shfl_xor(T value, unsigned bits) const {
        return shfl(value, thread_rank() ^ bits);
    }
};

// Any of the above but a grid. CUDA 13 takes that too, and then does not wait in sync().
class thread_group {
  public:
    thread_group(const thread_block&) : lanes(0, 0, 1) {}
    thread_group(const cuda_host::Lanes& some) : lanes(some) {}

    unsigned long long size() const { return lanes.mask ? lanes.size() : thread_block::size(); }
    unsigned long long num_threads() const { return size(); }
    unsigned long long thread_rank() const {
        return lanes.mask ? lanes.thread_rank() : thread_block::thread_rank();
    }
    __attribute__((always_inline)) void sync() const { lanes.mask ? lanes.sync() : __syncthreads(); }

    cuda_host::Lanes lanes;  // none stands for the block
};

inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
inline coalesced_group coalesced_threads(int line = __builtin_LINE()) {
    return coalesced_group({__activemask(line), 0, 1});
}

template <class Group>
__attribute__((always_inline)) inline void sync(const Group& group) {
    group.sync();
}

inline coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
    if (size == 0 || size > warpSize || (size & (size - 1)) != 0) __trap();
    const unsigned all = unsigned(parent.size()), tile = unsigned(parent.thread_rank()) / size;
    unsigned mask = 0;
    for (unsigned rank = tile * size; rank < min(all, (tile + 1) * size); ++rank)
        mask |= 1u << (parent.lanes.mask ? parent.lanes.lane_of(rank) : rank % warpSize);
    return coalesced_group({mask, tile, (all + size - 1) / size});
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
    return thread_block_tile<Size, Parent>({cuda_host::tile_lanes(Size),
                                            unsigned(parent.thread_rank() / Size),
                                            unsigned((parent.size() + Size - 1) / Size)});
}

inline thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

inline coalesced_group labeled_partition(const cuda_host::Lanes& parent, int label) {
    return coalesced_group({__match_any_sync(parent.mask, label), 0, 1});
}
inline coalesced_group binary_partition(const cuda_host::Lanes& parent, bool predicate) {
    return coalesced_group({__match_any_sync(parent.mask, int(predicate)), predicate, 2});
}

}  // namespace cooperative_groups
