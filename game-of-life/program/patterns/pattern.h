// Patterns from the web: RLE, plaintext (.cells), Life 1.05 and Life 1.06. A column is x and a row is y.
#pragma once

#include <optional>
#include <string_view>

#include "../board.h"
#include "common/files/input_file.h"
#include "common/files/output_file.h"

namespace life {

// Plaintext and Life 1.05 are both pictures, with a character for each cell.
enum class PatternFormat { rle, picture, life_106 };

// From the start of a file. Nothing for any other file, such as a list of x,y cells.
std::optional<PatternFormat> recognise_pattern(std::string_view head);

// The box around the live cells goes to `corner`. Without one, a file that names a plane of the board's
// size is placed as Golly places it, and any other pattern is centred.
Board read_pattern(lab::InputFile& input, PatternFormat format, Extent size, std::optional<Extent> corner);

// With the position and the board, as Golly writes them.
void write_rle(lab::OutputFile& output, const Board& board);

}  // namespace life
