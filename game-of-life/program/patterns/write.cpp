#include <algorithm>

#include "common/base/errors.h"
#include "pattern.h"

namespace life {
namespace {

// Takes live cells in reading order, and writes runs in lines of at most 70 characters.
class RunWriter {
  public:
    explicit RunWriter(lab::OutputFile& output) : output_(output) {}

    void add_live(Extent cell) {
        if (cell.y != next_.y || cell.x != next_.x) {
            put('o', live_);
            put('$', cell.y - next_.y);
            put('b', cell.y == next_.y ? cell.x - next_.x : cell.x);
            live_ = 0;
        }
        live_++;
        next_ = {cell.x + 1, cell.y};
    }

    void finish() {
        put('o', live_);
        put('!', 1);
        output_.write("\n");
    }

  private:
    void put(char tag, int count) {
        if (count == 0) return;
        const std::string run = (count > 1 ? std::to_string(count) : "") + tag;
        if (column_ + run.size() > 70) {
            output_.write("\n");
            column_ = 0;
        }
        output_.write(run);
        column_ += run.size();
    }

    lab::OutputFile& output_;
    Extent next_{0, 0};  // the cell that would lengthen the run
    int live_ = 0;
    size_t column_ = 0;
};

}  // namespace

void write_rle(lab::OutputFile& output, const Board& board) {
    const Extent size = board.size();
    Extent low = size, high{0, 0};
    for (int x = 0; x < size.x; x++) {
        board.for_each_live(x, [&](int y) {
            low = {std::min(low.x, x), std::min(low.y, y)};
            high = {x + 1, std::max(high.y, y + 1)};
        });
    }
    if (high.x == 0) low = high;

    // Golly counts from the middle of a bounded plane.
    output.write(lab::text("#CXRLE Pos=", low.x - size.x / 2, ',', low.y - size.y / 2,
                           "\nx = ", high.x - low.x, ", y = ", high.y - low.y, ", rule = B3/S23:P", size.x,
                           ',', size.y, '\n'));
    RunWriter runs(output);
    std::vector<uint32_t> words(high.x - low.x);  // RLE's rows run across the board's, so fetch 32 at a time
    for (int y = low.y; y < high.y; y++) {
        if (y == low.y || y % 32 == 0) {
            for (int x = low.x; x < high.x; x++) words[x - low.x] = board.row(x)[y / 32];
        }
        for (int column = 0; column < high.x - low.x; column++) {
            if ((words[column] >> (y % 32) & 1) != 0) runs.add_live({column, y - low.y});
        }
    }
    runs.finish();
}

}  // namespace life
