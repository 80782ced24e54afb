#include "board.h"

#include <algorithm>

#include "common/base/parallel.h"
#include "common/base/random.h"

namespace life {
namespace {

// Calls visit(x) for every row, on all cores, in pieces large enough to be worth a thread.
template <class Visit>
void for_each_row(Extent size, Visit visit) {
    const long rows_per_piece = lab::ceil_div(1 << 20, size.y);
    lab::parallel_for(lab::ceil_div<long>(size.x, rows_per_piece), [&](size_t piece) {
        const long first = long(piece) * rows_per_piece;
        for (long x = first; x < std::min<long>(first + rows_per_piece, size.x); x++) visit(int(x));
    });
}

}  // namespace

Board random_board(Extent size, uint64_t seed) {
    Board board(size);
    const int words = lab::ceil_div(size.y, 32);
    for_each_row(size, [&](int x) {
        uint32_t* row = board.row(x);
        for (int word = 0; word < words; word++) {
            row[word] = uint32_t(lab::random_bits(seed, x, word / 2) >> (word % 2 * 32));
        }
        if (size.y % 32 != 0) row[words - 1] &= (1u << (size.y % 32)) - 1;
    });
    return board;
}

std::vector<int> unpack(const Board& board) {
    const Extent size = board.size();
    std::vector<int> cells(size_t(size.x) * size.y);
    for_each_row(size, [&](int x) {
        for (int y = 0; y < size.y; y++) cells[size_t(x) * size.y + y] = board.is_live(x, y);
    });
    return cells;
}

void pack(const std::vector<int>& cells, Board& board) {
    const Extent size = board.size();
    for_each_row(size, [&](int x) {
        uint32_t* row = board.row(x);
        std::fill_n(row, Board::row_words(size), 0);
        for (int y = 0; y < size.y; y++)
            row[y / 32] |= uint32_t(cells[size_t(x) * size.y + y] != 0) << (y % 32);
    });
}

}  // namespace life
