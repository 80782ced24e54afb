// Joins the reader's stages: parses chunks on all cores, and hands out their rows in the file's order.
#pragma once

#include <array>
#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "common/files/chunk_parser.h"
#include "common/files/chunker.h"
#include "common/files/fields.h"

namespace lab {

// A row's values from column `first` on. Only a very long row comes in more than one part.
template <class T>
struct RowPart {
    const T* values;
    size_t first, count;
    bool ends_row;
};

template <class T>
class RowStream {
  public:
    // Says on stderr what it skips above the data.
    explicit RowStream(InputFile& file);

    const Layout& layout() const { return chunker_.layout(); }

    // False at the end. Throws RunError on reaching a field that is not a number.
    bool next(RowPart<T>& part) {
        if (next_row_ == end_row_ && !next_chunk()) return false;
        row_ = next_row_++;
        part = {next_value_, row_->line == 0 ? carried_ : 0, row_->values, !chunk().ends_inside_line};
        next_value_ += row_->values;
        return true;
    }

    // Where value number `column` of the last part's row stands, or should stand.
    Place place(size_t column) const;

    // The error for a value of the last part that is a number, but the wrong one.
    RunError wrong_value(size_t column, const std::string& expected) const;

    // Call after the last row: refuses decimal marks that the file as a whole leaves in doubt.
    void check_decimal_marks() const;

  private:
    struct Batch {
        std::vector<Chunk> chunks;
        size_t filled = 0;
        std::exception_ptr failure;  // of reading on, and due after these chunks
    };
    struct Sighting {
        Place place;
        std::string text;
    };

    const Chunk& chunk() const { return current_.chunks[index_]; }
    Sighting locate(ChunkField where) const;
    void fill(Batch& batch);
    bool next_batch();
    bool next_chunk();
    void leave_chunk();

    std::string name_;
    Chunker chunker_;
    Batch current_, upcoming_;  // one is read while the other is parsed
    std::vector<ParsedChunk<T>> parsed_;
    size_t index_ = 0;    // of the current chunk
    size_t line_ = 0;     // where it starts
    size_t carried_ = 0;  // values of that line in earlier chunks
    const ChunkRow *row_ = nullptr, *next_row_ = nullptr, *end_row_ = nullptr;
    const T* next_value_ = nullptr;
    std::array<std::optional<Sighting>, spelling_count> first_spelled_;
};

}  // namespace lab
