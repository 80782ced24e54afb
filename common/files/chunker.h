// Cuts a file's text into chunks that can be parsed apart, in a fixed amount of memory.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "common/files/chunk_parser.h"
#include "common/files/dialect.h"
#include "common/files/input_file.h"

namespace lab {

class Chunker {
  public:
    // The most text that has to be held in one piece: what is above the data, a comment, a field.
    // A row may be any length, since it is cut between two numbers.
    static constexpr size_t longest_text = 4 << 20;

    // Reads the head and settles the layout.
    explicit Chunker(InputFile& file);

    const Layout& layout() const { return layout_; }

    // False at the end of the file, or before a stretch of more than longest_text: see is_stuck().
    bool next(Chunk& chunk);

    bool is_stuck() const { return stuck_; }

  private:
    std::string_view peek(size_t bytes);

    InputFile& file_;
    Layout layout_;
    std::string pending_, piece_;
    size_t used_ = 0;  // of pending_
    bool ended_ = false, inside_line_ = false, stuck_ = false;
};

}  // namespace lab
