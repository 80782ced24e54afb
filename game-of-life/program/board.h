// A Life board on the host, one bit a cell.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "common/base/host_array.h"
#include "common/device/launch.h"

namespace life {

using lab::Extent;

// Row x holds the cells (x, 0), (x, 1), ..., from the lowest bit of its first word on. Rows are padded with
// dead cells to a multiple of 128, which a thread of the tuned engine loads at once.
class Board {
  public:
    explicit Board(Extent size) : size_(size), words_(size.x * row_words(size)) {}

    static size_t row_words(Extent size) { return 4 * size_t(lab::ceil_div(size.y, 128)); }
    static double bytes(Extent size) { return 4.0 * size.x * double(row_words(size)); }

    Extent size() const { return size_; }
    uint32_t* row(int x) { return words_.data() + x * row_words(size_); }
    const uint32_t* row(int x) const { return words_.data() + x * row_words(size_); }

    bool is_live(int x, int y) const { return (row(x)[y / 32] >> (y % 32) & 1) != 0; }
    void set_live(int x, int y) { row(x)[y / 32] |= 1u << (y % 32); }

    // Calls visit(y) for the live cells of row x in order, or for those in its words `first` to `end`, which
    // are even. Two words at a time halve the branches that are hard to predict.
    template <class Visit>
    void for_each_live(int x, Visit visit, size_t first = 0, size_t end = SIZE_MAX) const {
        const uint32_t* const words = row(x);
        end = std::min(end, row_words(size_));
        for (size_t word = first; word < end; word += 2) {
            for (uint64_t live = words[word] | uint64_t(words[word + 1]) << 32; live != 0; live &= live - 1)
                visit(int(32 * word) + __builtin_ctzll(live));
        }
    }

    bool operator==(const Board& other) const { return words_ == other.words_; }

  private:
    Extent size_;
    lab::HostArray<uint32_t> words_;
};

// Cell (x, y) is bit y % 64 of random_bits(seed, x, y / 64), whatever the board's size.
Board random_board(Extent size, uint64_t seed);

// To and from the assignment's layout: an int a cell, at x * Y_limit + y.
std::vector<int> unpack(const Board& board);
void pack(const std::vector<int>& cells, Board& board);

}  // namespace life
