// How far a thread has come in its kernel. compile/ways.awk puts these marks into the device code of a source
// that needs them, and the scheduler then lets a warp's lanes go on in the order of the source:
//
//   for (int d = 1; d < 32; d *= 2)        { step(1); Inside loop; for (int d = 1; d < 32; d *= 2)
//       if (lane >= d)                         { Turn turn; step(2); if (lane >= d)
//           v[lane] += v[lane - d];                { step(3); v[lane] += v[lane - d]; } } }
#pragma once

#include <stdint.h>

namespace cuda_host {

// What a lane wants to do next. Among lanes in one statement, they go in this order.
enum class Wish : uint64_t { start_statement, read_volatile, learn_active_lanes, write_volatile };
constexpr uint64_t wish_at(Wish wish, unsigned line = 0) { return uint64_t(wish) << 32 | line; }

namespace way {

// Statements are numbered in the order of the source.
void step(unsigned statement) noexcept;

// A loop, or a call of a device function.
struct Inside {
    Inside() noexcept;
    ~Inside();
};

struct Turn {
    Turn() noexcept;
    ~Turn();
};

// The first arm of a ? :, which may be part of a constant.
void take_first_arm(unsigned number) noexcept;
constexpr void first_arm(unsigned number) {
    if (!__builtin_is_constant_evaluated()) take_first_arm(number);
}

}  // namespace way
}  // namespace cuda_host
