// The reader's first stage: bytes in any usual encoding become UTF-8 whose lines end in LF.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lab {

// How much of a file's start foreign_format() and Decoder look at.
constexpr size_t signature_bytes = 64;

// What a file that starts so is, if not plain text: "a video", for example. Otherwise nullptr.
const char* foreign_format(std::string_view start);

class Decoder {
  public:
    explicit Decoder(std::string_view start = {});

    // Decodes the file's next piece in place. A character cut in two waits for the piece after.
    // Returns false for a NUL character, which no text holds.
    bool decode(std::string& piece, bool is_last);

  private:
    // These return the length of the character at the front, or 0 if its end is still to come.
    size_t read_narrow(std::string_view bytes, bool is_last, char32_t& character) const;
    size_t read_wide(std::string_view bytes, bool is_last, char32_t& character) const;
    char32_t unit_at(std::string_view bytes) const;

    size_t unit_bytes_ = 1;  // 2 for UTF-16, 4 for UTF-32
    bool big_endian_ = false;
    bool at_start_ = true;
    bool after_return_ = false;
    std::string undecoded_;
};

}  // namespace lab
