#include "common/files/table_writer.h"

#include <algorithm>
#include <charconv>
#include <utility>
#include <vector>

#include "common/base/parallel.h"
#include "common/files/number_format.h"

namespace lab {
namespace {

constexpr size_t task_bytes = 256 << 10;

// Deals the values out in runs that ignore the rows, so that a very wide row is shared among the cores too.
template <class T, char* (*format)(char*, T)>
void write_values(OutputFile& file, const T* values, Shape shape) {
    constexpr size_t run = 64, usual_bytes = 10;
    const size_t count = shape.rows * shape.columns;
    write_rows(file, (count + run - 1) / run, run * usual_bytes, [&](size_t index, std::string& text) {
        char buffer[run * (longest_number + 1)];
        char* out = buffer;
        size_t column = index * run % shape.columns;
        for (size_t i = index * run, end = std::min(count, i + run); i < end; ++i) {
            out = format(out, values[i]);
            if (++column == shape.columns) column = 0;
            *out++ = column == 0 ? '\n' : ',';
        }
        text.append(buffer, out - buffer);
    });
}

}  // namespace

void write_rows(OutputFile& file, size_t rows, size_t bytes_per_row_hint,
                const std::function<void(size_t row, std::string& text)>& append_row) {
    const size_t task_rows = std::max<size_t>(task_bytes / std::max<size_t>(bytes_per_row_hint, 1), 1);
    const size_t most_tasks = std::clamp(4 * usable_cores(), 16, 64);

    // One batch is written while the next is formatted.
    std::vector<std::string> formatting, writing;
    for (size_t first = 0; first < rows || !writing.empty(); std::swap(formatting, writing)) {
        const size_t end = std::min(rows, first + most_tasks * task_rows);
        formatting.resize((end - first + task_rows - 1) / task_rows);
        const bool has_text = !writing.empty();
        parallel_for(formatting.size() + has_text, [&](size_t task) {
            if (has_text && task == 0) {
                for (const std::string& text : writing) file.write(text);
                return;
            }
            const size_t index = task - has_text;
            std::string text = std::move(formatting[index]);  // away from its neighbours' cache line
            text.clear();
            const size_t from = first + index * task_rows;
            for (size_t row = from; row < std::min(end, from + task_rows); ++row) append_row(row, text);
            formatting[index] = std::move(text);
        });
        first = end;
    }
}

void write_matrix(OutputFile& file, const double* values, Shape shape) {
    write_values<double, format_three_decimals>(file, values, shape);
}

void write_matrix(OutputFile& file, const float* values, Shape shape) {
    write_values<float, format_nine_digits>(file, values, shape);
}

void append_integer(std::string& text, long long value) {
    char digits[20];
    text.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr - digits);
}

}  // namespace lab
