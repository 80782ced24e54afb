#include "container.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

namespace video {
namespace {

// All three formats are trees of elements that each state their type and their size.
struct Element {
    std::string type;
    uint64_t start, end;  // of the contents; in a file that is cut short, `end` lies past the last byte

    bool exists() const { return !type.empty(); }
    // Some start with fields of their own, before their children.
    Element after(uint64_t field_bytes) const { return {type, start + field_bytes, end}; }
};

Container silent(bool is_cut_short) {
    Container container;
    container.is_cut_short = is_cut_short;
    container.has_sound = false;
    return container;
}

// Primaries, transfer and matrix have the numbers of ITU-T H.273: 2 is "unspecified", and 0 is RGB or unused.
bool is_colour_tag(uint64_t number) { return number != 0 && number != 2; }

class Headers {
  public:
    explicit Headers(std::istream& file) : file_(file) {
        size_ = std::max<std::streamoff>(0, file.seekg(0, std::ios::end).tellg());
    }

    Container read() {
        if (bytes(0, 4) == "\x1a\x45\xdf\xa3") return read_matroska();
        if (bytes(0, 4) == "RIFF" && bytes(8, 4) == "AVI ") return read_avi();
        const std::string first = bytes(4, 4);
        if (first == "ftyp" || first == "moov" || first == "mdat" || first == "wide") return read_mp4();
        // Bare H.264 or HEVC, and Y4M, hold nothing but pictures.
        if (big_endian(0, 4) == 1 || bytes(0, 9) == "YUV4MPEG2") return silent(false);
        Container other;
        other.is_cut_short = ends_inside_a_transport_packet();
        return other;
    }

  private:
    using Parser = Element (Headers::*)(uint64_t at);

    // Past the end there are zeros.
    std::string bytes(uint64_t at, size_t count) {
        std::string found(count, '\0');
        file_.clear();
        if (at < size_) file_.seekg(std::streamoff(at)).read(found.data(), std::streamsize(count));
        return found;
    }

    uint64_t big_endian(uint64_t at, size_t count) {
        uint64_t value = 0;
        for (const char byte : bytes(at, count)) value = value << 8 | uint8_t(byte);
        return value;
    }

    // Those of .ts have 188 bytes and start with a G. Those of .m2ts have 4 more bytes before it.
    bool ends_inside_a_transport_packet() {
        for (const uint64_t length : {188, 192}) {
            const auto starts = [&](uint64_t packet) { return bytes((packet + 1) * length - 188, 1) == "G"; };
            if (starts(0) && starts(1) && starts(2) && starts(3)) return size_ % length != 0;
        }
        return false;
    }

    // Those of one type, and at most the first few thousand elements, so that no file takes long.
    std::vector<Element> children(Parser parse, const Element& parent, const std::string& type) {
        std::vector<Element> found;
        uint64_t at = parent.start;
        for (int seen = 0; seen < 20'000 && at < std::min(parent.end, size_); seen++) {
            const Element child = (this->*parse)(at);
            if (child.end < child.start) break;
            if (child.type == type) found.push_back(child);
            at = child.end;
        }
        return found;
    }

    // The first of each type in turn, downwards. If one is missing, the result has no type and no contents.
    Element find(Parser parse, Element parent, std::initializer_list<const char*> types) {
        for (const char* type : types) {
            const std::vector<Element> found = children(parse, parent, type);
            parent = found.empty() ? Element{} : found.front();
        }
        return parent;
    }

    Element mp4_box(uint64_t at) {
        const uint64_t size = big_endian(at, 4);
        if (size == 1) return {bytes(at + 4, 4), at + 16, at + big_endian(at + 8, 8)};
        return {bytes(at + 4, 4), at + 8, size == 0 ? size_ : at + size};
    }

    Container read_mp4() {
        const Parser box = &Headers::mp4_box;
        const Element file{"", 0, size_};
        Container found = silent(false);
        for (const char* type : {"moov", "mdat"}) {
            for (const Element& part : children(box, file, type)) found.is_cut_short |= part.end > size_;
        }
        const Element movie = find(box, file, {"moov"}), notes = find(box, movie, {"udta"});
        found.has_chapters = find(box, notes, {"chpl"}).exists();
        found.has_title = find(box, notes, {"\xa9nam"}).exists() ||
                          find(box, find(box, notes, {"meta"}).after(4), {"ilst", "\xa9nam"}).exists();
        for (const Element& track : children(box, movie, "trak")) {
            const std::string kind = bytes(find(box, track, {"mdia", "hdlr"}).start + 8, 4);
            if (kind == "soun") found.has_sound = true;
            if (kind == "sbtl" || kind == "subt") found.has_subtitles = true;
            if (kind == "vide" && !found.display_matrix) {
                read_mp4_video(find(box, movie, {"mvhd"}).start, find(box, track, {"tkhd"}).start, found);
                found.has_colour_tags = mp4_has_colour_tags(track);
            }
        }
        return found;
    }

    bool mp4_has_colour_tags(const Element& track) {
        const Parser box = &Headers::mp4_box;
        const Element codec = mp4_box(find(box, track, {"mdia", "minf", "stbl", "stsd"}).start + 8);
        const Element colour = find(box, codec.after(78), {"colr"});
        const auto is_tag = [&](uint64_t i) {
            return is_colour_tag(big_endian(colour.start + 4 + 2 * i, 2));
        };
        return colour.exists() && (is_tag(0) || is_tag(1) || is_tag(2));
    }

    // Both headers start with a version, and two dates. In version 1, dates and durations have 8 bytes.
    void read_mp4_video(uint64_t movie_header, uint64_t track_header, Container& found) {
        const auto time_bytes = [&](uint64_t header) -> size_t { return big_endian(header, 1) == 1 ? 8 : 4; };
        const size_t wide = time_bytes(track_header);
        const uint64_t per_second = big_endian(movie_header + 4 + 2 * time_bytes(movie_header), 4);
        const uint64_t duration_at = track_header + 12 + 2 * wide, matrix_at = duration_at + wide + 16;
        const uint64_t duration = big_endian(duration_at, wide), unknown = UINT64_MAX >> (64 - 8 * wide);
        if (per_second > 0 && duration != unknown)
            found.video_seconds = double(duration) / double(per_second);
        const auto entry = [&](uint64_t i) { return int32_t(big_endian(matrix_at + 4 * i, 4)) / 65536.0; };
        found.display_matrix = {{entry(0), entry(1), entry(3), entry(4)}};
    }

    // The leading zeros of a number's first byte say how many more bytes it has.
    size_t matroska_length(uint64_t at) {
        return __builtin_clz(unsigned(big_endian(at, 1)) << 24 | 1 << 24) + 1;
    }

    Element matroska_element(uint64_t at) {
        const size_t type_length = matroska_length(at), size_length = matroska_length(at + type_length);
        const uint64_t start = at + type_length + size_length, unknown = (uint64_t(1) << 7 * size_length) - 1;
        const uint64_t size = big_endian(at + type_length, size_length) & unknown;
        return {bytes(at, type_length), start, size == unknown ? size_ : start + size};
    }

    uint64_t matroska_whole(const Element& number) {
        return big_endian(number.start, std::min<uint64_t>(number.end - number.start, 8));
    }

    double matroska_real(const Element& number) {
        const uint64_t bits = matroska_whole(number);
        const auto short_bits = uint32_t(bits);
        float single = 0;
        double full = 0;
        std::memcpy(&single, &short_bits, sizeof single);
        std::memcpy(&full, &bits, sizeof full);
        return number.end - number.start == sizeof single ? single : full;
    }

    Container read_matroska() {
        const Parser element = &Headers::matroska_element;
        const Element segment = find(element, {"", 0, size_}, {"\x18\x53\x80\x67"});
        Container found = silent(segment.end > size_);
        found.has_chapters = find(element, segment, {"\x10\x43\xa7\x70"}).exists();
        found.has_title = find(element, segment, {"\x15\x49\xa9\x66", "\x7b\xa9"}).exists();
        int videos = 0;
        for (const Element& track : children(element, find(element, segment, {"\x16\x54\xae\x6b"}), "\xae")) {
            const uint64_t kind = matroska_whole(find(element, track, {"\x83"}));
            if (kind == 1 && videos++ == 0) read_matroska_video(find(element, track, {"\xe0"}), found);
            if (kind == 2) found.has_sound = true;
            if (kind == 17) found.has_subtitles = true;
        }
        return found;
    }

    void read_matroska_video(const Element& video, Container& found) {
        const Parser element = &Headers::matroska_element;
        for (const char* tag : {"\x55\xb1", "\x55\xba", "\x55\xbb"}) {
            found.has_colour_tags |= is_colour_tag(matroska_whole(find(element, video, {"\x55\xb0", tag})));
        }
        // A flat projection is mirrored by a yaw of 180 degrees, and then rolled anticlockwise.
        const Element projection = find(element, video, {"\x76\x70"});
        if (!projection.exists() || matroska_whole(find(element, projection, {"\x76\x71"})) != 0) return;
        const double x = std::abs(matroska_real(find(element, projection, {"\x76\x73"}))) == 180 ? -1 : 1;
        const double roll = matroska_real(find(element, projection, {"\x76\x75"})) * M_PI / 180;
        found.display_matrix = {{x * std::cos(roll), -x * std::sin(roll), std::sin(roll), std::cos(roll)}};
    }

    // A list goes by the name that opens its contents.
    Element avi_chunk(uint64_t at) {
        const uint64_t size = __builtin_bswap32(uint32_t(big_endian(at + 4, 4))),
                       end = at + 8 + size + size % 2;
        const std::string type = bytes(at, 4);
        if (type == "RIFF" || type == "LIST") return {bytes(at + 8, 4), at + 12, end};
        return {type, at + 8, end};
    }

    Container read_avi() {
        const Parser chunk = &Headers::avi_chunk;
        const Element file = avi_chunk(0);
        Container found = silent(file.end > size_ + 1);
        found.has_title = find(chunk, file, {"INFO", "INAM"}).exists();
        for (const Element& stream : children(chunk, find(chunk, file, {"hdrl"}), "strl")) {
            if (bytes(find(chunk, stream, {"strh"}).start, 4) == "auds") found.has_sound = true;
        }
        return found;
    }

    std::istream& file_;
    uint64_t size_;
};

}  // namespace

Container read_container(std::istream& file) { return Headers(file).read(); }

}  // namespace video
