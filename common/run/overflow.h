// Inputs are finite, so infinity or NaN in a result means that it overflowed on the way.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <type_traits>

#include "common/base/errors.h"
#include "common/base/parallel.h"

namespace lab {

// Says so on stderr if one of the values is not finite, and returns whether it did.
template <class T>
bool note_overflow(const T* values, size_t count) {
    constexpr size_t piece = 1 << 20;
    std::atomic<bool> overflowed{false};
    parallel_for((count + piece - 1) / piece, [&](size_t index) {
        const T* const end = values + std::min(count, (index + 1) * piece);
        if (!std::all_of(values + index * piece, end, [](T value) { return std::isfinite(value); }))
            overflowed = true;
    });
    if (overflowed) {
        note(text("warning: the result overflowed: it grew past the range of a ",
                  std::is_same_v<T, float> ? "float" : "double", ", so it holds infinity or NaN"));
    }
    return overflowed;
}

}  // namespace lab
