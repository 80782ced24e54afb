// Tables as text: formatted on all cores, written in order, in a bounded amount of memory.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "common/files/output_file.h"
#include "common/files/table.h"

namespace lab {

// Writes what append_row(0, text) ... append_row(rows - 1, text) add to `text`, line ends included.
// The calls come from several threads. The hint only decides how many rows a thread takes at once.
void write_rows(OutputFile& file, size_t rows, size_t bytes_per_row_hint,
                const std::function<void(size_t row, std::string& text)>& append_row);

// Comma-separated rows, each value exactly as C's "%.3f" prints it.
void write_matrix(OutputFile& file, const double* values, Shape shape);

// The same with "%.9g", which reads back as the same float.
void write_matrix(OutputFile& file, const float* values, Shape shape);

void append_integer(std::string& text, long long value);

}  // namespace lab
