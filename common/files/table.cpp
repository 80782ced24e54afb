#include "common/files/table.h"

#include <algorithm>
#include <string>

#include "common/base/errors.h"
#include "common/files/row_stream.h"

namespace lab {
namespace {

// How many values beyond the wanted ones are read just to say how large the table is.
constexpr size_t most_surplus = 1 << 20;

std::string counted(size_t count, const char* noun) { return text(count, " ", noun, count == 1 ? "" : "s"); }

std::string describe(Shape shape) {
    return counted(shape.rows, "row") + " of " + counted(shape.columns, "value");
}

// Follows a table's shape as its rows come, and refuses a row that differs from the first.
template <class T>
class Rectangle {
  public:
    // `usual_width` decides which of the first two rows is blamed if they differ.
    Rectangle(InputFile& file, size_t usual_width) : stream(file), name_(file.name()), usual_(usual_width) {}

    // The part belongs to row number `row`.
    bool next(RowPart<T>& part) {
        row = found.rows;
        if (!stream.next(part)) return false;
        const size_t width = part.first + part.count;
        last_line = stream.place(0).line;
        const bool differs = part.ends_row ? width != found.columns : width > found.columns + most_surplus;
        if (row > 0 && differs) refuse_width(width, part.ends_row);
        if (row == 0) {
            found.columns = width;
            first_row_end = stream.place(width);
            if (part.ends_row && width == 0) throw field_error(name_, first_row_end, "", "a number");
        }
        if (part.first == 0 && part.count > 0) {
            if (row == 0) first_value_ = part.values[0];
            counts_rows_ = counts_rows_ && part.values[0] == first_value_ + T(row);
        }
        found.rows += part.ends_row;
        return true;
    }

    // Whether the first row is a header of column numbers, given the rows that the data should have.
    bool drop_header(size_t wanted_rows) const {
        if (!stream.layout().first_row_counts || found.rows != wanted_rows + 1) return false;
        note(
            text(name_, ": skipped line ", first_row_end.line, " as a header, since it numbers the columns"));
        return true;
    }

    // For a message about surplus columns: the likely cause, if the first one counts the rows from 0 or 1.
    std::string index_hint() const {
        const bool is_likely = counts_rows_ && found.rows > 1 && (first_value_ == 0 || first_value_ == 1);
        return is_likely ? " (the first column looks like an index, and was read as data: delete it if so)"
                         : "";
    }

    void require_rows() const {
        if (found.rows == 0) throw table_error(name_, {1, 1}, "no data", "a table of numbers");
    }

    RowStream<T> stream;
    Shape found{0, 0};
    size_t row = 0, last_line = 0;
    Place first_row_end{};

  private:
    [[noreturn]] void refuse_width(size_t width, bool is_whole) const {
        if (row == 1 && is_whole && width == usual_) {
            const size_t extra = found.columns - std::min(found.columns, width);
            throw table_error(name_, {first_row_end.line, first_row_end.column - extra},
                              "a row of " + counted(found.columns, "value"), text(width));
        }
        throw table_error(name_, stream.place(std::min(width, found.columns)),
                          text("a row of ", is_whole ? "" : "over ", counted(width, "value")),
                          text(found.columns, " as in line ", first_row_end.line));
    }

    std::string name_;
    size_t usual_;
    T first_value_ = 0;
    bool counts_rows_ = true;
};

}  // namespace

template <class T>
void read_matrix(InputFile& file, Shape shape, T* out, Surplus surplus) {
    Rectangle<T> table(file, shape.columns);
    const Shape& found = table.found;
    const bool may_have_header = table.stream.layout().first_row_counts;
    std::vector<T> spare_row(may_have_header ? shape.columns : 0);  // the last, if the first is a header
    size_t first_surplus_line = 0;
    bool read_all = true;

    for (RowPart<T> part{}; read_all && table.next(part);) {
        if (found.columns > shape.columns + most_surplus) {
            throw table_error(file.name(), table.stream.place(shape.columns),
                              "a row of over " + counted(shape.columns + most_surplus, "value"),
                              text(shape.columns));
        }
        if (table.row == shape.rows) first_surplus_line = table.last_line;
        if (table.row < shape.rows + may_have_header && part.first < shape.columns) {
            T* const row = table.row < shape.rows ? out + table.row * shape.columns : spare_row.data();
            std::copy_n(part.values, std::min(part.count, shape.columns - part.first), row + part.first);
        }
        read_all = found.rows <= shape.rows + 1 ||
                   found.rows * found.columns <= shape.rows * shape.columns + most_surplus;
    }
    table.require_rows();
    table.stream.check_decimal_marks();

    const bool has_header = shape.rows > 0 && table.drop_header(shape.rows);
    if (has_header) {
        T* const last_row = std::copy(out + shape.columns, out + shape.rows * shape.columns, out);
        std::copy(spare_row.begin(), spare_row.end(), last_row);
    }
    const Shape data{found.rows - has_header, found.columns};
    if (data.rows == shape.rows && data.columns == shape.columns) return;

    const std::string size = (read_all ? "" : "at least ") + describe(data);
    const bool too_few = data.rows < shape.rows || data.columns < shape.columns;
    const std::string index_hint = !too_few && data.columns > shape.columns ? table.index_hint() : "";
    if (!too_few && surplus == Surplus::leave_out) {
        const bool kept_header = may_have_header && !has_header;
        return note(text("warning: ", file.name(), " has ", size, "; using the first ", describe(shape),
                         " and leaving out the rest", index_hint,
                         kept_header ? " (the row that numbers the columns counts as data)" : ""));
    }

    Place place{data.rows < shape.rows ? table.last_line + 1 : first_surplus_line, 1};
    if (data.columns < shape.columns || (!too_few && data.columns > shape.columns)) {
        place = table.first_row_end;
        place.column -= data.columns - std::min(data.columns, shape.columns);
    }
    const bool look_swapped = data.columns == shape.rows &&
                              (data.rows == shape.columns || data.rows - may_have_header == shape.columns);
    throw table_error(file.name(), place, size,
                      describe(shape) + (look_swapped ? " (the two sizes look swapped)" : index_hint));
}

template <class T>
Matrix<T> read_square_matrix(InputFile& file, size_t largest_side) {
    Rectangle<T> table(file, 0);
    const Shape& found = table.found;
    const bool may_have_header = table.stream.layout().first_row_counts;
    const auto square = [&] { return "a square table: " + describe({found.columns, found.columns}); };
    std::vector<T> values;

    for (RowPart<T> part{}; table.next(part);) {
        if (found.columns > largest_side) {
            throw table_error(file.name(), table.stream.place(largest_side),
                              "a row of more than " + counted(largest_side, "value"),
                              text("a square table of at most ", largest_side, " by ", largest_side));
        }
        if (table.row > 0 && table.row >= found.columns + may_have_header) {
            throw table_error(file.name(), table.stream.place(0),
                              text("more than ", counted(found.columns, "row")), square());
        }
        if (table.row == 1) values.reserve((found.columns + may_have_header) * found.columns);
        values.insert(values.end(), part.values, part.values + part.count);
    }
    table.require_rows();
    table.stream.check_decimal_marks();

    if (found.rows < found.columns) {
        throw table_error(file.name(), {table.last_line + 1, 1}, describe(found),
                          square() + table.index_hint());
    }
    if (table.drop_header(found.columns)) values.erase(values.begin(), values.begin() + found.columns);
    return {{found.columns, found.columns}, std::move(values)};
}

void read_cells(InputFile& file, int x_limit, int y_limit,
                const std::function<void(const std::vector<Cell>&)>& take) {
    constexpr size_t batch_size = 16 << 10;
    const int limits[] = {x_limit, y_limit};
    RowStream<double> stream(file);
    std::vector<Cell> batch;
    int coordinates[2] = {};

    for (RowPart<double> part{}; stream.next(part);) {
        const size_t width = part.first + part.count;
        if (width > 2) throw stream.wrong_value(2, "the end of the line after x,y");
        if (part.ends_row && width < 2) {
            throw table_error(file.name(), stream.place(width), "a row of " + counted(width, "value"),
                              "2 (x,y)");
        }
        for (size_t axis = part.first; axis < width; ++axis) {
            const double value = part.values[axis - part.first];
            if (value < 0 || value >= limits[axis]) {
                throw stream.wrong_value(axis,
                                         text(axis == 0 ? "x" : "y", " from 0 to ", limits[axis] - 1,
                                              " (the cell is off the ", x_limit, " by ", y_limit, " board)"));
            }
            coordinates[axis] = int(value);
            if (coordinates[axis] != value) {
                throw stream.wrong_value(axis, "a whole number, without a fraction or a thousands separator");
            }
        }
        if (part.ends_row) batch.push_back({coordinates[0], coordinates[1]});
        if (batch.size() == batch_size) {
            take(batch);
            batch.clear();
        }
    }
    stream.check_decimal_marks();
    if (!batch.empty()) take(batch);
}

template void read_matrix(InputFile&, Shape, float*, Surplus);
template void read_matrix(InputFile&, Shape, double*, Surplus);
template Matrix<float> read_square_matrix(InputFile&, size_t);
template Matrix<double> read_square_matrix(InputFile&, size_t);

}  // namespace lab
