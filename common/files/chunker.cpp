#include "common/files/chunker.h"

#include <algorithm>
#include <utility>

#include "common/files/fields.h"
#include "common/files/number.h"

namespace lab {
namespace {

// Where the last field starts that is a number, follows one, and is surely whole. 0 if there is none.
size_t last_cut_from(size_t start, const std::string& line, char separator) {
    size_t cut = 0;
    bool after_number = false;
    for (const char* at = line.data() + start;;) {
        const Field field = read_field(at, separator);
        // An open quote may close beyond this part of the line.
        if (!field.next || field.text.substr(0, 1) == "\"") return cut;
        const bool is_number = scan_field(field.text).end != nullptr;
        if (is_number && after_number) cut = at - line.data();
        after_number = is_number;
        at = field.next;
    }
}

size_t cut_between_numbers(const std::string& line, char separator) {
    // Without quotes and comments every separator ends a field, so the line's tail is enough.
    const auto holds = [&](char c) { return line.find(c) != std::string::npos; };
    const size_t tail = std::min<size_t>(line.size() / 2, 1024);
    const size_t start = line.rfind(separator, line.size() - tail) + 1;
    const size_t cut = holds('"') || holds('#') || holds('`') ? 0 : last_cut_from(start, line, separator);
    return cut > 0 ? cut : last_cut_from(0, line, separator);
}

}  // namespace

Chunker::Chunker(InputFile& file) : file_(file) {
    const bool is_whole_file = peek(longest_text + 1).size() <= longest_text;
    // The head borrows one byte for the LF that it must end with.
    const size_t length = std::min(pending_.size(), longest_text + 1);
    const char borrowed = is_whole_file ? '\n' : std::exchange(pending_[longest_text], '\n');
    layout_ = settle_layout(file.name(), std::string_view(pending_).substr(0, length), is_whole_file);
    if (!is_whole_file) pending_[longest_text] = borrowed;
    used_ = layout_.data_offset;
}

// The next `bytes` of text, or what is left, with an LF after the last line.
std::string_view Chunker::peek(size_t bytes) {
    while (!ended_ && pending_.size() - used_ < bytes) {
        pending_.erase(0, std::exchange(used_, 0));
        ended_ = !file_.read(piece_);
        pending_ += piece_;
        if (ended_ && !pending_.empty() && pending_.back() != '\n') pending_ += '\n';
    }
    return std::string_view(pending_).substr(used_, bytes);
}

bool Chunker::next(Chunk& chunk) {
    for (size_t bytes = file_.piece_bytes(); !stuck_; bytes = std::min(2 * bytes, longest_text)) {
        const std::string_view window = peek(bytes);
        if (window.empty()) break;
        size_t length = window.rfind('\n') + 1;
        chunk.starts_inside_line = inside_line_;
        chunk.ends_inside_line = length == 0;
        if (chunk.ends_inside_line) {
            chunk.text.assign(window).push_back('\n');
            length = cut_between_numbers(chunk.text, layout_.dialect.separator);
            chunk.text.erase(length, window.size() - length);
        } else {
            chunk.text.assign(window, 0, length);
        }
        if (length > 0) {
            used_ += length;
            inside_line_ = chunk.ends_inside_line;
            return true;
        }
        stuck_ = bytes >= longest_text;
    }
    return false;
}

}  // namespace lab
