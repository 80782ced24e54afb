#include "canvas.h"

#include <algorithm>

namespace life {
namespace {

int wrap(long coordinate, int size) { return int((coordinate % size + size) % size); }

}  // namespace

void Canvas::add_run(Point first, long length, const Scanner& where) {
    if (box().x == 0) low_ = high_ = first;
    low_ = {std::min(low_.x, first.x), std::min(low_.y, first.y)};
    high_ = {std::max(high_.x, first.x + length), std::max(high_.y, first.y + 1)};

    const Extent size = wrapped_.size();
    const long width = high_.x - low_.x, height = high_.y - low_.y;
    if (width > size.x || height > size.y) {
        where.refuse(lab::text("a pattern of at least ", width, " x ", height, " cells"),
                     lab::text("one that fits the board of ", size.x, " x ", size.y));
    }
    const int y = wrap(first.y, size.y);
    for (int x = wrap(first.x, size.x); length > 0; length--, x = x + 1 == size.x ? 0 : x + 1)
        wrapped_.set_live(x, y);
}

Board Canvas::place(Extent target) const {
    const Extent size = wrapped_.size();
    Board board(size);
    for (int column = 0; column < box().x; column++) {
        wrapped_.for_each_live(wrap(low_.x + column, size.x), [&](int y) {
            board.set_live(target.x + column, target.y + wrap(y - low_.y, size.y));
        });
    }
    return board;
}

}  // namespace life
