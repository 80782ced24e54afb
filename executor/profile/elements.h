// The different elements that a launch has used, as a bit for each.
#pragma once

#include <array>
#include <unordered_map>

#include "executor/profile/requests.h"

namespace cuda_host::watched {

class Elements {
  public:
    // Returns how many of them are new.
    unsigned add(const Runs& runs, unsigned bytes) {
        const unsigned shift = __builtin_ctz(bytes);
        unsigned fresh = 0;
        for (const Runs::Run& run : runs) {
            // The size is a part of an element's name.
            uint64_t element = uint64_t(shift) << 60 | run.first >> shift;
            for (uint64_t left = ((run.last - run.first) >> shift) + 1; left > 0;) {
                const uint64_t count = std::min(left, 64 - element % 64);
                uint64_t& word = word_of(element);
                if (const uint64_t bits = ((uint64_t(1) << count) - 1) << element % 64 & ~word) {
                    fresh += __builtin_popcountll(bits);
                    word |= bits;
                }
                element += count;
                left -= count;
            }
        }
        return fresh;
    }

  private:
    static constexpr size_t in_sheet = 1 << 13;
    using Sheet = std::array<uint64_t, in_sheet / 64>;

    uint64_t& word_of(uint64_t element) {
        if (!last_ || last_number_ != element / in_sheet) last_ = &sheets_[last_number_ = element / in_sheet];
        return (*last_)[element % in_sheet / 64];
    }

    std::unordered_map<uint64_t, Sheet> sheets_;
    Sheet* last_ = nullptr;
    uint64_t last_number_ = 0;
};

}  // namespace cuda_host::watched
