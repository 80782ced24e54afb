// Telling when a thread waits for another, which must then get to run. Such a thread looks at one place again
// and again, by a volatile read or an atomic, and finds the same value.
#pragma once

#include <algorithm>
#include <cstring>

#include "executor/runtime/limits.h"
#include "executor/runtime/scheduler.h"

namespace cuda_host {

struct Look {
    const void* instruction;
    uintptr_t address;
    uint64_t value = 0;

    Look() = default;
    Look(const void* by, uintptr_t at, size_t bytes) : instruction(by), address(at) {
        memcpy(&value, reinterpret_cast<void*>(at), std::min(bytes, sizeof value));
    }
    bool operator==(const Look& other) const {
        return instruction == other.instruction && address == other.address && value == other.value;
    }
};

// Lanes that work in step may read the same values many times too, and must not be parted. They differ from a
// waiting thread in that their warp writes meanwhile, which `warp_writes` counts.
class Patience {
  public:
    // Who must run before the thread goes on. `is_swap` is for atomicCAS and atomicExch, which take locks.
    GiveWay after(const Look& look, bool is_swap, uint64_t warp_writes) {
        if (block_ != block_serial) *this = Patience(block_serial);
        if (std::exchange(warp_writes_, warp_writes) != warp_writes) repeats_ = 0;
        const bool is_repeat = look == watched_;
        if (is_repeat) {
            ++repeats_;
            misses_ = 0;
        } else if (++misses_ >= most_misses_) {  // ever more, for a loop that looks at many places
            most_misses_ = repeats_ ? 2 : 2 * most_misses_;
            watched_ = look;
            repeats_ = misses_ = 0;
        }
        if (is_repeat && repeats_ >= (is_swap ? swaps_of_a_wait : repeats_of_a_wait)) return GiveWay::to_all;
        if (is_repeat && repeats_ % repeats_a_pause == 0) return GiveWay::to_other_warps;
        return ++looks_ % looks_a_pause == 0 ? GiveWay::to_other_warps : GiveWay::to_nobody;
    }

    uint64_t repeats() const { return repeats_; }

    explicit Patience(uint64_t block = 0) : block_(block) {}

  private:
    static constexpr uint64_t swaps_of_a_wait = 4, repeats_of_a_wait = 256, repeats_a_pause = 64;
    static constexpr uint64_t looks_a_pause = 1 << 18;  // for a wait in which something keeps changing

    uint64_t block_;
    Look watched_{};
    uint64_t looks_ = 0, repeats_ = 0, misses_ = 0, most_misses_ = 1, warp_writes_ = 0;
};

// Of the running block.
struct Waits {
    Patience of_thread[max_block_threads];
    uint64_t volatile_writes[max_block_threads / warpSize] = {};

    GiveWay after(unsigned thread, const Look& look, bool is_swap) {
        return of_thread[thread].after(look, is_swap, volatile_writes[thread / warpSize]);
    }
    void note_write(unsigned thread) { ++volatile_writes[thread / warpSize]; }
};

}  // namespace cuda_host
