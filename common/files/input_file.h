// A text file, a pipe or standard input, read in pieces and decoded on the way.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace lab {

class InputFile {
  public:
    // "-" is standard input. Throws RunError if the file cannot be read.
    explicit InputFile(const std::string& path);

    // Bytes in memory that arrive `piece_bytes` at a time, so that a small test crosses many seams.
    InputFile(const std::string& name, std::string bytes, size_t piece_bytes);

    ~InputFile();
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;

    // What messages call the file.
    const std::string& name() const;

    // The start of the text, 4 MB of it, without consuming it. Call it before read().
    std::string_view head();

    // Replaces `text` with the next piece: UTF-8, lines ended by LF, cut anywhere and never empty.
    // Returns false at the end. Throws RunError for what is not text, such as a workbook or a video.
    bool read(std::string& text);

    // The most bytes that read() takes from the file at once.
    size_t piece_bytes() const;

  private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace lab
