// Collects a pattern's cells before it is known where they will stand.
#pragma once

#include "../board.h"
#include "scanner.h"

namespace life {

struct Point {
    long x, y;
};

// The cells are kept modulo the board's size. No two of a pattern that fits can collide there, so the memory
// is one board, whatever the file's coordinates and counts are.
class Canvas {
  public:
    explicit Canvas(Extent size) : wrapped_(size) {}

    // `length` live cells from `first` to the right. Refuses them if the pattern outgrows the board.
    void add_run(Point first, long length, const Scanner& where);

    // The box around the live cells, in the file's coordinates.
    Point corner() const { return low_; }
    Extent box() const { return {int(high_.x - low_.x), int(high_.y - low_.y)}; }

    // The board with the box's corner at `target`, where it must fit.
    Board place(Extent target) const;

  private:
    Board wrapped_;
    Point low_{0, 0}, high_{0, 0};  // high_ is past the last cell
};

}  // namespace life
