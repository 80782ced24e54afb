#include "cell_list.h"

#include <algorithm>
#include <cstring>

#include "common/files/number_format.h"
#include "common/files/table.h"
#include "common/files/table_writer.h"

namespace life {
namespace {

// Judged by a few rows, at 12 bytes a line. The least is a line a word, since the other rows may be full.
size_t usual_bytes_per_word(const Board& board) {
    const int samples = lab::ceil_div(board.size().x, 256);
    size_t live = 0;
    for (int i = 0; i < samples; i++) board.for_each_live(256 * i, [&](int) { live++; });
    return std::max<size_t>(12 * live / (samples * Board::row_words(board.size())), 12);
}

}  // namespace

Board read_cell_list(lab::InputFile& input, Extent size) {
    Board board(size);
    lab::read_cells(input, size.x, size.y, [&](const std::vector<lab::Cell>& cells) {
        for (const lab::Cell& cell : cells) board.set_live(cell.x, cell.y);
    });
    return board;
}

void write_cell_list(lab::OutputFile& output, const Board& board) {
    // A row's text can be 150 times its size in bits, so long rows are written in spans.
    const size_t row_words = Board::row_words(board.size());
    const size_t span_words = std::min<size_t>(row_words, 1024);
    const size_t spans_per_row = lab::ceil_div(row_words, span_words);

    const auto append_span = [&](size_t span, std::string& text) {
        const int x = int(span / spans_per_row);
        const size_t first = span % spans_per_row * span_words;
        char prefix[24] = {};  // copied whole, which is quicker than copying its length
        char* const comma = lab::format_whole_number(prefix, x);
        *comma = ',';
        const size_t prefix_length = comma + 1 - prefix;

        char lines[4096];
        char* out = lines;
        const auto append_cell = [&](int y) {
            std::memcpy(out, prefix, sizeof prefix);
            out = lab::format_whole_number(out + prefix_length, y);
            *out++ = '\n';
            if (size_t(std::end(lines) - out) > sizeof prefix + lab::longest_number) return;
            text.append(lines, out - lines);
            out = lines;
        };
        board.for_each_live(x, append_cell, first, first + span_words);
        text.append(lines, out - lines);
    };
    lab::write_rows(output, board.size().x * spans_per_row, span_words * usual_bytes_per_word(board),
                    append_span);
}

}  // namespace life
