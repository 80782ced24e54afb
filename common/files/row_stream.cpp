#include "common/files/row_stream.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "common/base/parallel.h"
#include "common/files/number.h"

namespace lab {

template <class T>
RowStream<T>::RowStream(InputFile& file) : name_(file.name()), chunker_(file), line_(layout().data_line) {
    for (const std::string& message : layout().notes) note(message);
    // Enough chunks to even out the cores' work, and few enough to bound the memory.
    const size_t chunks = std::clamp(2 * usable_cores(), 8, 32);
    current_.chunks.resize(chunks);
    upcoming_.chunks.resize(chunks);
    parsed_.resize(chunks);
    fill(upcoming_);
}

template <class T>
void RowStream<T>::fill(Batch& batch) {
    batch.filled = 0;
    try {
        while (batch.filled < batch.chunks.size() && chunker_.next(batch.chunks[batch.filled]))
            ++batch.filled;
    } catch (const RunError&) {
        batch.failure = std::current_exception();
    }
}

template <class T>
bool RowStream<T>::next_batch() {
    if (current_.failure) std::rethrow_exception(current_.failure);
    std::swap(current_, upcoming_);
    upcoming_.filled = 0;
    index_ = 0;
    const bool has_more = current_.filled == current_.chunks.size();
    parallel_for(current_.filled + has_more, [&](size_t task) {
        if (has_more && task == 0) return fill(upcoming_);
        parse_chunk(current_.chunks[task - has_more], layout().dialect, parsed_[task - has_more]);
    });
    if (current_.filled > 0) return true;

    if (current_.failure) std::rethrow_exception(current_.failure);
    if (!chunker_.is_stuck()) return false;
    throw table_error(
        name_, {line_, carried_ + 1},
        text("a line that goes on for ", Chunker::longest_text >> 20, " MB without a new value"),
        "numbers with separators between them");
}

// Moves on to the next chunk that has rows.
template <class T>
bool RowStream<T>::next_chunk() {
    do {
        if (index_ < current_.filled) leave_chunk();
        if (index_ == current_.filled && !next_batch()) return false;
        const ParsedChunk<T>& parsed = parsed_[index_];
        next_row_ = parsed.rows.data();
        end_row_ = next_row_ + parsed.rows.size();
        next_value_ = parsed.values.data();
        for (size_t spelling = 0; spelling < spelling_count; ++spelling) {
            const std::optional<ChunkField>& first = parsed.first_spelled[spelling];
            if (first && !first_spelled_[spelling]) first_spelled_[spelling] = locate(*first);
        }
    } while (next_row_ == end_row_);
    return true;
}

template <class T>
void RowStream<T>::leave_chunk() {
    const ParsedChunk<T>& parsed = parsed_[index_];
    if (parsed.fault) {
        Sighting fault = locate(*parsed.fault);
        fault.text += '\n';
        const std::string_view field(fault.text.data(), fault.text.size() - 1);
        const char* const in_range = std::is_same_v<T, float> ? "a number that fits a float (up to 3.4e38)"
                                                              : "a number that fits a double (up to 1.7e308)";
        throw field_error(name_, fault.place, field, scan_field(field).end ? in_range : "a number");
    }
    carried_ = chunk().ends_inside_line ? carried_ + parsed.values.size() : 0;
    line_ += parsed.lines - chunk().ends_inside_line;
    ++index_;
}

template <class T>
typename RowStream<T>::Sighting RowStream<T>::locate(ChunkField where) const {
    Field field{{}, &chunk().text[where.offset]};
    for (size_t i = 0; i <= where.field; ++i) field = read_field(field.next, layout().dialect.separator);
    const bool continues = where.line == 0 && chunk().starts_inside_line;
    const size_t earlier = continues ? carried_ + layout().dialect.index_column : 0;
    return {{line_ + where.line, earlier + where.field + 1}, std::string(field.text)};
}

template <class T>
Place RowStream<T>::place(size_t column) const {
    return {line_ + row_->line, column + layout().dialect.index_column + 1};
}

template <class T>
RunError RowStream<T>::wrong_value(size_t column, const std::string& expected) const {
    const bool continues = row_->line == 0 && chunk().starts_inside_line;
    const size_t field = continues ? column - carried_ : column + layout().dialect.index_column;
    const Sighting value = locate({row_->line, row_->offset, uint32_t(field)});
    return table_error(name_, value.place, quoted_excerpt(value.text), expected);
}

template <class T>
void RowStream<T>::check_decimal_marks() const {
    const auto& seen = first_spelled_;
    const std::optional<Sighting>& a_point = seen[point] ? seen[point] : seen[point_or_thousands];
    const std::optional<Sighting>& a_comma = seen[comma] ? seen[comma] : seen[comma_or_thousands];
    if (a_point && a_comma) {
        throw table_error(name_, a_comma->place, quoted_excerpt(a_comma->text),
                          text("a number without a comma, since line ", a_point->place.line, " has ",
                               quoted_excerpt(a_point->text),
                               " (a file has one decimal mark, and thousands separators are not read)"));
    }

    // Spreadsheets that separate with ';' group thousands with points, and the others with commas.
    const bool points_group = layout().dialect.separator == ';';
    const std::optional<Sighting>& doubtful = seen[points_group ? point_or_thousands : comma_or_thousands];
    if (!doubtful || seen[points_group ? point : comma]) return;
    if (seen[no_mark]) {
        throw table_error(name_, doubtful->place, quoted_excerpt(doubtful->text) + " among whole numbers",
                          text("no thousands separator (remove it, or write ", doubtful->text,
                               "0 if it is a decimal mark)"));
    }
    if (!points_group) {
        note(text(name_, ": the comma in ", quoted_excerpt(doubtful->text), " (line ", doubtful->place.line,
                  ") and the like was read as a decimal mark"));
    }
}

template class RowStream<float>;
template class RowStream<double>;

}  // namespace lab
