#include <cctype>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "canvas.h"
#include "pattern.h"
#include "rule.h"

namespace life {
namespace {

// Far beyond any board, and small enough that sums of such numbers cannot overflow.
constexpr long farthest = 1'000'000'000'000'000;

class PatternReader {
  public:
    PatternReader(lab::InputFile& input, Extent size)
        : canvas(size), text_(input, (1 << 20) + size_t(size.x) + size_t(size.y)) {}

    void read(PatternFormat format) {
        while (text_.peek() != Scanner::end) {
            if (format == PatternFormat::rle || format == PatternFormat::life_106) text_.skip_blanks();
            const int first = text_.peek();
            if (first == '#') {
                read_directive(text_.rest_of_line(), format);
            } else if (format == PatternFormat::rle) {
                if (!read_rle_line()) return;
            } else if (first == '!') {
                text_.rest_of_line();
            } else if (format == PatternFormat::life_106) {
                read_coordinates();
            } else if (first != '\n' || !has_blocks_) {
                read_picture_row();
            }
            if (text_.peek() == '\n') text_.advance();
        }
        if (count_ != 0) text_.refuse("a count at the end of the file", "b, o or $ after it");
    }

    // Where Golly puts the file's first cell on its bounded plane. Without a position it centres the
    // header's box, and starts in the corner if that box is empty or too large.
    Point origin() const {
        const Point middle{plane->x / 2, plane->y / 2};
        if (position_) return {middle.x + position_->x, middle.y + position_->y};
        if (!box_) return middle;
        const bool fits = box_->x > 0 && box_->x <= plane->x && box_->y > 0 && box_->y <= plane->y;
        return fits ? Point{middle.x - box_->x / 2, middle.y - box_->y / 2} : Point{0, 0};
    }

    Canvas canvas;
    std::optional<Extent> plane;

  private:
    // Lines that start with # are comments, but for these.
    void read_directive(const std::string& line, PatternFormat format) {
        const std::string word = line.substr(0, line.find_first_of(" \t")), rest = line.substr(word.size());
        if (word == "#MCell") text_.refuse("a pattern in MCell's format", "RLE, as Golly can save it");
        has_blocks_ = has_blocks_ || word == "#Life" || word == "#P";
        if (word == (format == PatternFormat::rle ? "#r" : "#R")) {
            plane = require_life_rule(rest, text_);
        } else if (word == "#P" && format == PatternFormat::picture) {
            if (rest.find_first_not_of(" \t") != rest.npos) pen_ = parse_point(rest, ' ');
            left_ = pen_.x;
        } else if (const size_t at = rest.find("Pos="); word == "#CXRLE" && at != rest.npos) {
            position_ = parse_point(rest.substr(at + 4), ',');
        }
    }

    Point parse_point(const std::string& words, char between, bool nothing_after = false) const {
        std::istringstream stream(words);
        Point point{};
        stream >> point.x;
        if (between != ' ' && stream.get() != between) stream.setstate(std::ios::failbit);
        const bool is_pair =
            stream >> point.y && (!nothing_after || stream.eof() || (stream >> std::ws).eof());
        const auto is_near = [](long coordinate) { return coordinate > -farthest && coordinate < farthest; };
        if (!is_pair || !is_near(point.x) || !is_near(point.y)) {
            text_.refuse(lab::quoted_excerpt(words), lab::text("two whole numbers, x", between, "y"));
        }
        return point;
    }

    void read_coordinates() {
        const std::string line = text_.rest_of_line();
        if (!line.empty()) canvas.add_run(parse_point(line, ' ', true), 1, text_);
    }

    void read_picture_row() {
        for (; text_.peek() != Scanner::end && text_.peek() != '\n'; text_.advance(), pen_.x++) {
            const int cell = text_.peek();
            if (cell == 'O' || cell == 'o' || cell == '*' || cell == 'X') {
                canvas.add_run(pen_, 1, text_);
            } else if (cell != '.' && cell != ' ' && cell != '\t') {
                text_.refuse_next(". for a dead cell, or O or * for a live one");
            }
        }
        pen_ = {left_, pen_.y + 1};
    }

    // "x = 3, y = 3, rule = B3/S23". The size places the pattern on a plane, but the cells may exceed it.
    void read_rle_header() {
        const std::string line = text_.rest_of_line();
        const auto number_after = [&](size_t at) {
            return at == line.npos ? 0 : std::strtol(&line[at + 1], nullptr, 10);
        };
        const size_t first = line.find('=');
        box_ = Point{number_after(first), number_after(line.find('=', first + 1))};
        const char* rule = strcasestr(line.c_str(), "rule");
        const size_t equals = rule == nullptr ? line.npos : line.find('=', rule - line.c_str());
        if (equals != line.npos) plane = require_life_rule(line.substr(equals + 1), text_);
    }

    // Returns false after the closing '!'.
    bool read_rle_line() {
        if (std::tolower(text_.peek()) == 'x' && !has_runs_) read_rle_header();
        for (; text_.skip_blanks(), text_.peek() != Scanner::end && text_.peek() != '\n'; text_.advance()) {
            const int tag = text_.peek();
            has_runs_ = true;
            if (tag == '!') return false;
            if (std::isdigit(tag)) {
                count_ = 10 * count_ + (tag - '0');
            } else {
                take_run(tag, std::max(count_, 1L));
                count_ = 0;
            }
            if (std::max({count_, pen_.x, pen_.y}) > farthest)
                text_.refuse("an enormous count", "a pattern that fits the board");
        }
        return true;
    }

    // Golly also writes . and A, and takes the x, y and z of old collections for live cells.
    void take_run(int tag, long length) {
        if (tag == '$') {
            pen_ = {0, pen_.y + length};
            return;
        }
        if (tag == 'o' || tag == 'A' || tag == 'x' || tag == 'y' || tag == 'z') {
            canvas.add_run(pen_, length, text_);
            text_.saw_live_cell();  // a whole pattern may stand on one line
        } else if (tag != 'b' && tag != '.') {
            text_.refuse_next("a count, b, o, $ or !");
        }
        pen_.x += length;
    }

    Scanner text_;
    std::optional<Point> position_;  // of the file's first cell, from the middle of the plane
    std::optional<Point> box_;       // the header's x and y
    Point pen_{0, 0};
    long left_ = 0;   // where a picture's rows start
    long count_ = 0;  // its digits may be spread over lines
    bool has_runs_ = false;
    bool has_blocks_ = false;  // Life 1.05, where an empty line is no row, as it is in plaintext
};

}  // namespace

Board read_pattern(lab::InputFile& input, PatternFormat format, Extent size, std::optional<Extent> corner) {
    PatternReader pattern(input, size);
    pattern.read(format);
    const Extent box = pattern.canvas.box();
    if (box.x == 0) {
        lab::note(lab::text(input.name(), " was read as a pattern, and it has no live cells"));
        return Board(size);
    }

    const bool same_plane = pattern.plane && pattern.plane->x == size.x && pattern.plane->y == size.y;
    Point target{(size.x - box.x) / 2, (size.y - box.y) / 2};
    if (corner) {
        target = {corner->x, corner->y};
    } else if (same_plane) {
        const Point origin = pattern.origin(), first = pattern.canvas.corner();
        target = {origin.x + first.x, origin.y + first.y};
    }
    if (target.x < 0 || target.y < 0 || target.x + box.x > size.x || target.y + box.y > size.y) {
        throw lab::RunError(lab::text(input.name(), ": the pattern of ", box.x, " x ", box.y,
                                      " cells does not fit at ", target.x, ",", target.y, " on the board of ",
                                      size.x, " x ", size.y));
    }
    if (pattern.plane && !same_plane) {
        lab::note(lab::text(input.name(), " was saved from a board of ", pattern.plane->x, " x ",
                            pattern.plane->y, ", and may evolve differently on this one"));
    }
    return pattern.canvas.place({int(target.x), int(target.y)});
}

}  // namespace life
