// libFuzzer target for the table reader. The first byte chooses the kind of table, the second the size of
// the pieces in which the rest arrives.
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "common/base/errors.h"
#include "common/files/number.h"
#include "common/files/table.h"
#include "common/tests/fuzz/invariant.h"

namespace lab {
namespace {

constexpr int x_limit = 1500, y_limit = 40;

struct Outcome {
    std::vector<double> values;
    size_t columns = 0;
    std::string error;  // up to the line's number: a row that comes in parts may be refused sooner

    bool operator==(const Outcome& other) const { return values == other.values && error == other.error; }
};

Outcome read_as(uint8_t kind, InputFile& file) {
    Outcome outcome;
    if (kind % 4 == 0) {
        outcome.columns = 2;
        read_cells(file, x_limit, y_limit, [&](const std::vector<Cell>& cells) {
            for (const Cell cell : cells) {
                require(cell.x >= 0 && cell.x < x_limit && cell.y >= 0 && cell.y < y_limit, "on the board");
                outcome.values.insert(outcome.values.end(), {double(cell.x), double(cell.y)});
            }
        });
    } else if (kind % 4 == 1) {
        const Matrix<float> matrix = read_square_matrix<float>(file, 5);
        outcome.columns = matrix.shape.columns;
        outcome.values.assign(matrix.values.begin(), matrix.values.end());
        require(outcome.columns <= 5 && outcome.values.size() == outcome.columns * outcome.columns, "square");
    } else {
        const Shape shape{size_t(kind / 4 % 4 + 1), size_t(kind / 16 % 4 + 1)};
        outcome.columns = shape.columns;
        outcome.values.assign(shape.rows * shape.columns, NAN);
        read_matrix(file, shape, outcome.values.data(), kind % 4 == 2 ? Surplus::refuse : Surplus::leave_out);
    }
    for (const double value : outcome.values) require(std::isfinite(value), "every value is set and finite");
    return outcome;
}

Outcome attempt(uint8_t kind, const std::string& bytes, size_t piece_bytes) {
    InputFile file("input", bytes, piece_bytes);
    try {
        return read_as(kind, file);
    } catch (const RunError& error) {
        const std::string message = error.what();
        require(message.rfind("input", 0) == 0 && message.size() < 400,
                "a short message that names the file");
        require(std::none_of(message.begin(), message.end(), [](uint8_t c) { return c < ' '; }), "one line");
        return {{}, 0, message.substr(0, message.find(", column"))};
    }
}

std::string as_clean_file(const Outcome& outcome) {
    std::string clean;
    for (size_t i = 0; i < outcome.values.size(); ++i) {
        char number[32];
        std::snprintf(number, sizeof number, "%.17g", outcome.values[i]);
        clean += number;
        clean += (i + 1) % outcome.columns == 0 ? '\n' : ',';
    }
    return clean;
}

std::string as_utf16_with_crlf(const std::string& ascii) {
    std::string wide = "\xFF\xFE";
    for (const char c : ascii) {
        if (c == '\n') wide += {'\r', '\0'};
        wide += {c, '\0'};
    }
    return wide;
}

void check_number_against_libc(const std::string& bytes) {
    const std::string line = bytes + '\n';
    const Decimal number = scan_decimal(line.data(), false);
    if (!number.end) return;
    const std::string written(line.data(), number.end);
    if (written.find('\xE2') != std::string::npos) return;  // a Unicode minus
    require(nearest<double>(number) == std::strtod(written.c_str(), nullptr), "the nearest double");
    require(nearest<float>(number) == std::strtof(written.c_str(), nullptr), "the nearest float");
}

void check(uint8_t kind, size_t piece_bytes, const std::string& bytes) {
    const size_t at_once = 2 * bytes.size() + 64;
    const Outcome whole = attempt(kind, bytes, at_once);
    require(attempt(kind, bytes, piece_bytes) == whole, "the pieces change nothing");
    check_number_against_libc(bytes);
    if (!whole.error.empty()) return;

    require(attempt(kind, as_clean_file(whole), at_once) == whole, "the clean file reads the same");
    if (std::all_of(bytes.begin(), bytes.end(), [](int8_t c) { return c > 0 && c != '\r'; })) {
        require(attempt(kind, as_utf16_with_crlf(bytes), piece_bytes) == whole,
                "the encoding changes nothing");
    }
}

}  // namespace
}  // namespace lab

// On one core the reader starts no threads, which would be slow here and make a finding hard to repeat.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size >= 2) lab::check(data[0], data[1] % 32 + 1, std::string(data + 2, data + size));
    return 0;
}
