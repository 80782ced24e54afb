#include "common/files/decoder.h"

#include <cstdint>
#include <cstring>

namespace lab {
namespace {

using namespace std::string_view_literals;

constexpr char32_t byte_order_mark = 0xFEFF;
constexpr char32_t replacement = 0xFFFD;

bool holds(std::string_view bytes, size_t offset, std::string_view wanted) {
    return bytes.size() >= offset && bytes.substr(offset, wanted.size()) == wanted;
}

// The length of the leading run that needs no decoding: ASCII without NUL and CR. Eight bytes a step.
size_t plain_length(std::string_view bytes) {
    constexpr uint64_t ones = 0x0101010101010101;
    size_t length = 0;
    for (uint64_t word = 0; length + sizeof word <= bytes.size(); length += sizeof word) {
        std::memcpy(&word, bytes.data() + length, sizeof word);
        if ((word | (word - ones) | ((word ^ ones * '\r') - ones)) & ones * 0x80) break;
    }
    while (length < bytes.size() && int8_t(bytes[length]) > 0 && bytes[length] != '\r') ++length;
    return length;
}

void append_utf8(std::string& text, char32_t character) {
    if (character < 0x80) return text.push_back(char(character));
    const int more = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    text.push_back(char((0xFF80 >> more) | (character >> 6 * more)));
    for (int i = more - 1; i >= 0; --i) text.push_back(char(0x80 | ((character >> 6 * i) & 0x3F)));
}

bool is_character(char32_t code) { return code < 0xD800 || (code > 0xDFFF && code <= 0x10FFFF); }

}  // namespace

const char* foreign_format(std::string_view start) {
    struct Signature {
        size_t offset;
        std::string_view bytes;
        const char* format;
    };
    static constexpr Signature signatures[] = {
        {0, "PK\3\4", "a spreadsheet or a zip archive (save the sheet as CSV)"},
        {0, "\xD0\xCF\x11\xE0", "an Excel spreadsheet (save the sheet as CSV)"},
        {4, "ftyp", "a video"},
        {8, "AVI LIST", "a video"},
        {0, "\x1A\x45\xDF\xA3", "a video"},
        {0, "\x89PNG", "a picture"},
        {0, "\xFF\xD8\xFF", "a picture"},
        {0, "GIF89a", "a picture"},
        {0, "%PDF-", "a PDF document"},
        {0, "{\\rtf", "rich text (save it as plain text)"},
        {0, "\x1F\x8B", "a gzip archive (unpack it first)"},
        {0, "\x93NUMPY", "a NumPy array (write it with numpy.savetxt)"},
        {0, "[M2]", "Golly's macrocell format (save the pattern as RLE)"},
        {0, "\177ELF", "a program"},
    };
    for (const Signature& signature : signatures) {
        if (holds(start, signature.offset, signature.bytes)) return signature.format;
    }
    const size_t first = start.find_first_not_of(" \r\n");
    if (holds(start, first, "<!DOCTYPE html") || holds(start, first, "<!doctype html")) {
        return "a web page (download the raw file)";
    }
    return nullptr;
}

Decoder::Decoder(std::string_view start) {
    // Without a byte order mark, UTF-16 shows in the zero half of each ASCII character.
    const auto every_other_is_zero = [&](size_t first) {
        const bool has_second = start.size() < 4 || (start[first + 2] == 0 && start[3 - first] != 0);
        return start.size() >= 2 && start[first] == 0 && start[1 - first] != 0 && has_second;
    };
    if (holds(start, 0, "\xFF\xFE\0\0"sv) || holds(start, 0, "\0\0\xFE\xFF"sv)) {
        unit_bytes_ = 4;
        big_endian_ = start[0] == 0;
    } else if (holds(start, 0, "\xFF\xFE") || every_other_is_zero(1)) {
        unit_bytes_ = 2;
    } else if (holds(start, 0, "\xFE\xFF") || every_other_is_zero(0)) {
        unit_bytes_ = 2;
        big_endian_ = true;
    }
}

bool Decoder::decode(std::string& piece, bool is_last) {
    const bool is_narrow = unit_bytes_ == 1;
    if (is_narrow && undecoded_.empty() && !after_return_ && plain_length(piece) == piece.size()) {
        at_start_ = at_start_ && piece.empty();
        return true;
    }

    undecoded_ += piece;
    piece.clear();
    std::string_view rest = undecoded_;
    while (!rest.empty()) {
        size_t length = is_narrow && !after_return_ ? plain_length(rest) : 0;
        if (length > 0) {
            piece.append(rest.data(), length);
        } else {
            char32_t character = 0;
            length = is_narrow ? read_narrow(rest, is_last, character) : read_wide(rest, is_last, character);
            if (length == 0) break;
            if (character == 0) return false;
            const bool drop = at_start_ ? character == byte_order_mark : after_return_ && character == '\n';
            after_return_ = character == '\r';
            if (!drop) append_utf8(piece, after_return_ ? '\n' : character);
        }
        at_start_ = false;
        rest.remove_prefix(length);
    }
    undecoded_.erase(0, undecoded_.size() - rest.size());
    return true;
}

// A byte that is not UTF-8 is taken as Latin-1, which covers the no-break space of Excel's "ANSI" files.
size_t Decoder::read_narrow(std::string_view bytes, bool is_last, char32_t& character) const {
    const uint8_t lead = bytes[0];
    character = lead;
    if (lead < 0xC2 || lead > 0xF4) return 1;

    const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (bytes.size() < length) return is_last ? 1 : 0;
    char32_t code = lead & (0x7F >> length);
    for (size_t i = 1; i < length; ++i) {
        if ((bytes[i] & 0xC0) != 0x80) return 1;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (code < smallest[length] || !is_character(code)) return 1;
    character = code;
    return length;
}

size_t Decoder::read_wide(std::string_view bytes, bool is_last, char32_t& character) const {
    character = replacement;
    if (bytes.size() < unit_bytes_) return is_last ? bytes.size() : 0;
    const char32_t unit = unit_at(bytes);
    if (is_character(unit)) {
        character = unit;
    } else if (unit_bytes_ == 2 && unit < 0xDC00) {
        if (bytes.size() < 4) return is_last ? 2 : 0;
        const char32_t low = unit_at(bytes.substr(2));
        if (low < 0xDC00 || low > 0xDFFF) return 2;
        character = 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
        return 4;
    }
    return unit_bytes_;
}

char32_t Decoder::unit_at(std::string_view bytes) const {
    char32_t unit = 0;
    for (size_t i = 0; i < unit_bytes_; ++i) {
        unit = unit << 8 | uint8_t(bytes[big_endian_ ? i : unit_bytes_ - 1 - i]);
    }
    return unit;
}

}  // namespace lab
