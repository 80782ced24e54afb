// A pattern's text, a character at a time, with the line and the column for messages.
#pragma once

#include <string>

#include "common/files/fields.h"
#include "common/files/input_file.h"

namespace life {

class Scanner {
  public:
    static constexpr int end = -1;

    // A line is taken for endless once it has gone on for `patience` characters without a live cell.
    Scanner(lab::InputFile& input, size_t patience) : input_(input), patience_(patience) {}

    void saw_live_cell() { last_live_ = place_; }

    int peek() {
        if (next_ == piece_.size()) {
            next_ = 0;
            ended_ = ended_ || !input_.read(piece_);
            if (ended_) piece_.clear();
        }
        return ended_ ? end : (unsigned char)piece_[next_];
    }

    void advance() {
        place_ = piece_[next_++] == '\n' ? lab::Place{place_.line + 1, 1}
                                         : lab::Place{place_.line, place_.column + 1};
        if (place_.column - (last_live_.line == place_.line ? last_live_.column : 0) > patience_)
            refuse("a line that does not end", "a pattern that fits the board");
    }

    void skip_blanks() {
        while (peek() == ' ' || peek() == '\t') advance();
    }

    // Takes all up to the line end, and returns as much of it as a header can need.
    std::string rest_of_line() {
        std::string line;
        for (; peek() != end && peek() != '\n'; advance()) {
            if (line.size() < 200) line += char(peek());
        }
        return line;
    }

    [[noreturn]] void refuse(const std::string& found, const std::string& expected) const {
        throw lab::table_error(input_.name(), place_, found, expected);
    }

    [[noreturn]] void refuse_next(const std::string& expected) {
        const lab::Place place = place_;
        std::string found;
        for (; peek() != end && peek() != '\n' && found.size() < 12; advance()) found += char(peek());
        throw lab::table_error(input_.name(), place,
                               found.empty() ? "the end of the line" : lab::quoted_excerpt(found), expected);
    }

  private:
    lab::InputFile& input_;
    size_t patience_;
    std::string piece_;
    size_t next_ = 0;
    bool ended_ = false;
    lab::Place place_{1, 1}, last_live_{0, 0};
};

}  // namespace life
