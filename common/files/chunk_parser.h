// The reader's third stage: lines of text become values. A pure function, so chunks can go to any core.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/files/dialect.h"

namespace lab {

// Whole lines, or a part of one very long line. The text ends with LF in either case.
struct Chunk {
    std::string text;
    bool starts_inside_line = false;
    bool ends_inside_line = false;
};

// A line's share of the values. All positions count from 0 and from the start of the chunk.
struct ChunkRow {
    uint32_t line, offset, values;
};

struct ChunkField {
    uint32_t line, offset, field;  // `offset` is that of the line
};

// How a number is written. 1.234 and 1,234 are "or thousands": only the rest of the file can tell.
enum Spelling { no_mark, point, comma, point_or_thousands, comma_or_thousands, spelling_count };

// Aligned so that two cores never write to one cache line.
template <class T>
struct alignas(64) ParsedChunk {
    std::vector<T> values;
    std::vector<ChunkRow> rows;  // those before `fault`, without the empty ones
    uint32_t lines = 0;
    std::optional<ChunkField> fault;  // the first field that is no number, or too large for T
    std::array<std::optional<ChunkField>, spelling_count> first_spelled;
};

// Overwrites `parsed`, whose memory it uses again.
template <class T>
void parse_chunk(const Chunk& chunk, Dialect dialect, ParsedChunk<T>& parsed);

}  // namespace lab
