// Life's rule for the 32 cells of a word at once, as a circuit of adders. Each bit position is a cell.
#pragma once

#include "common/device/launch.h"

namespace life::ladder {

// 32 numbers from 0 to 3, each with its low bit in `ones` and its high bit in `twos`.
struct Counts {
    unsigned ones, twos;
};

HOST_DEVICE inline Counts add(unsigned a, unsigned b, unsigned c) {
    return {a ^ b ^ c, (a & b) | (a & c) | (b & c)};
}

// Counts each cell of `word` with the two beside it. Those at its ends lie in the words before and after.
HOST_DEVICE inline Counts count_row(unsigned before, unsigned word, unsigned after) {
    return add(word << 1 | before >> 31, word, word >> 1 | after << 31);
}

// Of nine cells, the middle one lives on if three are live, or if four are and it is one of them.
HOST_DEVICE inline unsigned apply_rule(unsigned word, Counts above, Counts level, Counts below) {
    const Counts low = add(above.ones, level.ones, below.ones),
                 high = add(above.twos, level.twos, below.twos);
    // The count is low.ones + 2 * (low.twos + high.ones) + 4 * high.twos.
    const unsigned two_or_three = (low.twos ^ high.ones) & ~high.twos;
    const unsigned four_or_five = (low.twos & high.ones & ~high.twos) | (~low.twos & ~high.ones & high.twos);
    return (two_or_three & low.ones) | (four_or_five & ~low.ones & word);
}

// The bits of word w of a row that are cells of the board. All others have to stay dead.
HOST_DEVICE inline unsigned cells_of_word(int w, int Y_limit) {
    if (w < 0 || w > Y_limit / 32) return 0;
    return w < Y_limit / 32 ? ~0u : (1u << Y_limit % 32) - 1;
}

}  // namespace life::ladder
