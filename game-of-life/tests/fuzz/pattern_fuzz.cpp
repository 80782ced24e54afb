// libFuzzer target for the pattern reader. The first byte is the size of the pieces in which the rest
// arrives.
#include <unistd.h>

#include <algorithm>

#include "../../program/patterns/pattern.h"
#include "common/base/errors.h"
#include "common/tests/fuzz/invariant.h"

namespace life {
namespace {

constexpr Extent size{37, 70};

std::optional<Board> attempt(const std::string& bytes, size_t piece_bytes) {
    try {
        lab::InputFile input("input", bytes, piece_bytes);
        const auto format = recognise_pattern(input.head());
        return format ? std::optional(read_pattern(input, *format, size, {})) : std::nullopt;
    } catch (const lab::RunError& error) {
        const std::string message = error.what();
        lab::require(message.rfind("input", 0) == 0 && message.find('\n') == message.npos,
                     "one line that names the file");
        return std::nullopt;
    }
}

std::string as_rle(const Board& board) {
    int ends[2];
    lab::require(pipe(ends) == 0, "a pipe");  // it has room for any board of this size
    lab::OutputFile output(lab::text("/dev/fd/", ends[1]));
    write_rle(output, board);
    output.commit();
    std::string rle(1 << 13, '\0');
    rle.resize(std::max<ssize_t>(read(ends[0], rle.data(), rle.size()), 0));
    close(ends[0]);
    close(ends[1]);
    return rle;
}

}  // namespace
}  // namespace life

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t length) {
    if (length == 0) return 0;
    const std::string bytes(data + 1, data + length);
    const auto board = life::attempt(bytes, 2 * length + 64);
    if (!board) return 0;  // in small pieces, a pattern may end before the bytes that are not text
    lab::require(life::attempt(bytes, data[0] + 1) == board, "the pieces change nothing");
    lab::require(life::attempt(life::as_rle(*board), 4096) == board, "RLE that we wrote reads back the same");
    return 0;
}
