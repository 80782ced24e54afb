#include "common/files/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>
#include <utility>

#include "common/base/errors.h"
#include "common/files/decoder.h"

namespace lab {

constexpr size_t head_bytes = 4 << 20;          // pattern files open with long essays
constexpr size_t file_piece_bytes = 256 << 10;  // a piece and its values stay in one core's cache

struct InputFile::State {
    std::string name;
    size_t piece_bytes = file_piece_bytes;
    int descriptor = -1;  // or none, and the bytes are in `memory`
    std::string memory;
    size_t memory_used = 0;
    bool ended = false;
    std::optional<Decoder> decoder;
    std::string ahead;  // decoded for head(), and still owed to read()

    ~State() {
        if (descriptor >= 0) close(descriptor);
    }

    [[noreturn]] void fail(int error) const {
        throw RunError(text("cannot read ", name, ": ", std::strerror(error)));
    }

    [[noreturn]] void refuse(const char* format) const {
        throw RunError(text(name, ": found ", format, ", expected a text file of numbers"));
    }

    // Fills `bytes` unless the file ends first, so that a pipe gives the same pieces as a file.
    size_t fetch(char* bytes, size_t count) {
        size_t filled = 0;
        if (descriptor < 0) {
            filled = memory.copy(bytes, count, memory_used);
            memory_used += filled;
            return filled;
        }
        while (filled < count) {
            const ssize_t got = ::read(descriptor, bytes + filled, count - filled);
            if (got == 0) break;
            if (got > 0) {
                filled += got;
            } else if (errno == EAGAIN) {
                pollfd readable{descriptor, POLLIN, 0};
                poll(&readable, 1, -1);
            } else if (errno != EINTR) {
                fail(errno);
            }
        }
        return filled;
    }

    bool next_piece(std::string& piece) {
        while (!ended) {
            const size_t wanted = decoder ? piece_bytes : std::max(piece_bytes, signature_bytes);
            piece.resize(wanted);
            piece.resize(fetch(piece.data(), wanted));
            ended = piece.size() < wanted;
            if (!decoder) {
                const std::string_view start = std::string_view(piece).substr(0, signature_bytes);
                if (const char* format = foreign_format(start)) refuse(format);
                decoder.emplace(start);
            }
            if (!decoder->decode(piece, ended)) refuse("binary data (a zero byte)");
            if (!piece.empty()) return true;
        }
        piece.clear();
        return false;
    }
};

InputFile::InputFile(const std::string& path) : state_(std::make_unique<State>()) {
    if (path.empty()) throw RunError("the name of the input file is empty");
    const bool is_stdin = path == "-";
    state_->name = is_stdin ? "standard input" : path;
    state_->descriptor =
        is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
    struct stat status {};
    if (state_->descriptor < 0 || fstat(state_->descriptor, &status) != 0) state_->fail(errno);
    if (S_ISDIR(status.st_mode)) state_->fail(EISDIR);
}

InputFile::InputFile(const std::string& name, std::string bytes, size_t piece_bytes)
    : state_(std::make_unique<State>()) {
    state_->name = name;
    state_->memory = std::move(bytes);
    state_->piece_bytes = piece_bytes;
}

InputFile::~InputFile() = default;

const std::string& InputFile::name() const { return state_->name; }

size_t InputFile::piece_bytes() const { return state_->piece_bytes; }

std::string_view InputFile::head() {
    std::string piece;
    while (state_->ahead.size() < head_bytes && state_->next_piece(piece)) state_->ahead += piece;
    return std::string_view(state_->ahead).substr(0, head_bytes);
}

bool InputFile::read(std::string& text) {
    if (state_->ahead.empty()) return state_->next_piece(text);
    text = std::exchange(state_->ahead, {});
    return true;
}

}  // namespace lab
