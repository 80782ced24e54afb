// The one reader for tables of numbers: boards, grids, matrices and filter kernels. docs/formats.md has
// its rules. Anything that it cannot read for certain is a RunError that names file, line and column.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "common/files/input_file.h"

namespace lab {

struct Shape {
    size_t rows, columns;
};

// What becomes of rows and columns beyond the wanted shape. Those left out get a warning.
enum class Surplus { refuse, leave_out };

// Fills `out` row by row. T is float or double, and each value is the nearest T to its text.
template <class T>
void read_matrix(InputFile& file, Shape shape, T* out, Surplus surplus = Surplus::refuse);

template <class T>
struct Matrix {
    Shape shape;
    std::vector<T> values;
};

// Reads a square table whose size only the file knows.
template <class T>
Matrix<T> read_square_matrix(InputFile& file, size_t largest_side);

struct Cell {
    int x, y;
};

// Reads "x,y" lines with 0 <= x < x_limit and 0 <= y < y_limit. `take` gets them in batches, in the
// file's order and on the calling thread. A cell may come twice.
void read_cells(InputFile& file, int x_limit, int y_limit,
                const std::function<void(const std::vector<Cell>&)>& take);

}  // namespace lab
