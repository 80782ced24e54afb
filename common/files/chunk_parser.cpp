#include "common/files/chunk_parser.h"

#include <cmath>

#include "common/files/fields.h"
#include "common/files/number.h"

namespace lab {
namespace {

Spelling spelling_of(const Decimal& number) {
    if (!number.mark) return no_mark;
    const bool may_be_thousands = number.fraction_digits == 3 && number.digits.size() <= 7 &&
                                  number.digits[0] > '0' &&
                                  number.end == number.digits.data() + number.digits.size();
    if (number.mark == '.') return may_be_thousands ? point_or_thousands : point;
    return may_be_thousands ? comma_or_thousands : comma;
}

const char* line_end(const char* at) {
    while (*at != '\n') ++at;
    return at;
}

// Appends the values of the line that starts at `at`. Returns the line's end, or nullptr after a fault.
template <class T>
const char* parse_line(const char* at, uint32_t offset, char separator, bool has_label,
                       ParsedChunk<T>& parsed) {
    const char* last_field = at;
    bool is_labelled = false;
    if (has_label) {
        const Field label = read_field(at, separator);
        is_labelled = !label.text.empty();
        at = label.next;
    }

    uint32_t values = 0;
    bool after_empty = false;  // which is a fault only if something follows
    while (at) {
        last_field = at;
        Decimal number = scan_decimal(*at == ' ' ? at + 1 : at, separator != ',');
        if (number.end && (*number.end == separator || *number.end == '\n')) {
            at = *number.end == separator ? number.end + 1 : nullptr;
        } else {  // blanks, quotes or a comment are in the way
            const Field field = read_field(at, separator);
            at = field.next;
            after_empty = after_empty || field.text.empty();
            if (field.text.empty()) continue;
            number = scan_field(field.text);
        }

        const auto here = [&] { return ChunkField{parsed.lines, offset, values + has_label}; };
        const T value = number.end && !after_empty ? nearest<T>(number) : T(NAN);
        if (!std::isfinite(value)) {
            parsed.fault = here();
            return nullptr;
        }
        std::optional<ChunkField>& first = parsed.first_spelled[spelling_of(number)];
        if (!first) first = here();
        parsed.values.push_back(value);
        ++values;
        if (!at) last_field = number.end;
    }
    if (values > 0 || is_labelled) parsed.rows.push_back({parsed.lines, offset, values});
    return line_end(last_field);
}

}  // namespace

template <class T>
void parse_chunk(const Chunk& chunk, Dialect dialect, ParsedChunk<T>& parsed) {
    parsed.values.clear();
    parsed.rows.clear();
    parsed.fault.reset();
    parsed.first_spelled = {};
    parsed.lines = 0;

    const char* const start = chunk.text.data();
    for (const char* at = start; at < start + chunk.text.size(); ++at, ++parsed.lines) {
        const bool has_label = dialect.index_column && !(at == start && chunk.starts_inside_line);
        at = parse_line(at, uint32_t(at - start), dialect.separator, has_label, parsed);
        if (!at) return;
    }
}

template void parse_chunk(const Chunk&, Dialect, ParsedChunk<float>&);
template void parse_chunk(const Chunk&, Dialect, ParsedChunk<double>&);

}  // namespace lab
