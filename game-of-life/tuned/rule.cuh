// Bit slicing: Life's rule as a circuit that works on 32 cells at once, in 7.5 logic instructions.
//
// A cell lives on if the 3x3 square around it, itself included, holds 3 live cells, or 4 with itself among
// them. The square is three lines of three. Each line is counted once (2 instructions) and serves three
// cells. Two adjacent lines are added once (3) and serve two cells. The third line then decides (4).
#pragma once

#include <cstdint>

namespace life {

// Any function of three words is one LOP3 instruction, which takes the function's truth table. To get the
// table, apply the function to these three constants.
constexpr uint32_t A = 0xf0, B = 0xcc, C = 0xaa;
constexpr uint32_t at_least_two = (A & B) | (A & C) | (B & C);
constexpr uint32_t exactly_one = (A ^ B ^ C) & ~(A & B & C);

template <uint32_t Table>
__device__ __forceinline__ uint32_t logic(uint32_t a, uint32_t b, uint32_t c) {
#ifdef __CUDA_ARCH__
    // Spelled out, so that the compiler has no & | ^ to regroup into more instructions.
    uint32_t result;
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(Table & 0xff));
    return result;
#else
    const auto entry = [](int index) { return 0u - (Table >> index & 1); };
    const auto pick = [](uint32_t by, uint32_t yes, uint32_t no) { return (by & yes) | (~by & no); };
    return pick(a, pick(b, pick(c, entry(7), entry(6)), pick(c, entry(5), entry(4))),
                pick(b, pick(c, entry(3), entry(2)), pick(c, entry(1), entry(0))));
#endif
}

// The live cells among three: one + 2 * two.
struct Line {
    uint32_t one, two;
};

__device__ __forceinline__ Line count_line(uint32_t a, uint32_t b, uint32_t c) {
    return {logic<A ^ B ^ C>(a, b, c), logic<at_least_two>(a, b, c)};
}

// The live cells in two lines. Their twos are dealt out so that a lone one is in `two` unless q_one is set.
struct TwoLines {
    uint32_t p_one, q_one, two, other_two;
    uint32_t spare;  // the lines' sum is even and has a two outside other_two: `two`, or both ones
};

__device__ __forceinline__ TwoLines add_lines(Line p, Line q) {
    const uint32_t two = logic<(A & B) | ((A | B) & ~C)>(p.two, q.two, q.one);
    return {p.one, q.one, two, logic<at_least_two>(p.two, q.two, q.one),
            logic<(~A & ~B & C) | (A & B & ~C)>(p.one, q.one, two)};
}

// The next state of `cells`, which lie in one of the two lines of `pair`.
__device__ __forceinline__ uint32_t next_state(TwoLines pair, Line third, uint32_t cells) {
    // An odd total is 3 if it holds exactly one two. An even total is 4 if, with one two set aside, it does.
    // Set aside is the pair's spare two, or else the one that third.one completes.
    const uint32_t counted_two = logic<(A & B) | (~A & C)>(pair.spare, third.one, pair.two);
    const uint32_t three_or_four = logic<exactly_one>(counted_two, pair.other_two, third.two);
    const uint32_t odd = logic<A ^ B ^ C>(pair.p_one, pair.q_one, third.one);
    return logic<(A | B) & C>(odd, cells, three_or_four);
}

}  // namespace life
