// The table reader. Every file is read at once and in small pieces, which cut its lines and characters.
#include "common/files/table.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>
#include <thread>

#include "common/base/errors.h"

namespace lab {
namespace {

using namespace std::string_literals;
using Values = std::vector<double>;
using Reader = std::function<Values(InputFile&)>;

Reader grid(size_t rows, size_t columns, Surplus surplus = Surplus::refuse) {
    return [=](InputFile& file) {
        Values values(rows * columns);
        read_matrix(file, {rows, columns}, values.data(), surplus);
        return values;
    };
}

Values square(InputFile& file) {
    const Matrix<float> matrix = read_square_matrix<float>(file, 3);
    return {matrix.values.begin(), matrix.values.end()};
}

Values board(InputFile& file) {
    Values values;
    read_cells(file, 2000, 300, [&](const std::vector<Cell>& cells) {
        for (const Cell cell : cells) values.insert(values.end(), {double(cell.x), double(cell.y)});
    });
    return values;
}

struct Outcome {
    Values values;
    std::string error, notes;
};

Outcome attempt(const Reader& reader, InputFile&& file) {
    Outcome outcome;
    testing::internal::CaptureStderr();
    try {
        outcome.values = reader(file);
    } catch (const RunError& error) {
        outcome.error = error.what();
    }
    outcome.notes = testing::internal::GetCapturedStderr();
    return outcome;
}

void expect_holds(const std::string& message, const std::string& part) {
    EXPECT_NE(message.find(part), std::string::npos) << "message: " << message << "\nlacks: " << part;
}

// An empty `note` means that stderr stays empty.
void reads(const Reader& reader, const std::string& bytes, const Values& values,
           const std::string& note = "") {
    SCOPED_TRACE(bytes.substr(0, 300));
    for (const size_t piece_bytes : {bytes.size() / 300 + 1, bytes.size() / 40 + 7, size_t(1) << 18}) {
        const Outcome outcome = attempt(reader, InputFile("t.csv", bytes, piece_bytes));
        EXPECT_EQ(outcome.error, "");
        EXPECT_EQ(outcome.values, values);
        EXPECT_EQ(outcome.notes.empty(), note.empty()) << outcome.notes;
        expect_holds(outcome.notes, note);
    }
}

void refuses(const Reader& reader, const std::string& bytes, const std::string& message) {
    SCOPED_TRACE(bytes.substr(0, 300));
    for (const size_t piece_bytes : {bytes.size() / 300 + 1, size_t(1) << 18}) {
        const std::string error = attempt(reader, InputFile("t.csv", bytes, piece_bytes)).error;
        expect_holds(error, message);
        EXPECT_EQ(error.rfind("t.csv", 0), 0U) << error;
        EXPECT_EQ(error.find('\n'), std::string::npos) << error;
    }
}

std::string widened(const std::u16string& text, bool big_endian, size_t unit_bytes = 2) {
    std::string bytes;
    for (const uint32_t unit : text) {
        for (size_t i = 0; i < unit_bytes; ++i)
            bytes += char(unit >> 8 * (big_endian ? unit_bytes - 1 - i : i));
    }
    return bytes;
}

std::string printed(const char* format, int precision, double value) {
    char digits[400];
    std::snprintf(digits, sizeof digits, format, precision, value);
    return digits;
}

const Values six = {1, -2.5, 100, 0.5, 5, 6.25};

std::string unescaped(const std::string& line) {
    std::string bytes;
    for (size_t i = 0; i < line.size(); ++i) {
        if (line[i] != '\\') {
            bytes += line[i];
        } else if (line[++i] == 'x') {
            bytes += char(std::stoi(line.substr(i + 1, 2), nullptr, 16));
            i += 2;
        } else {
            bytes += line[i] == 'n' ? '\n' : line[i] == 'r' ? '\r' : '\t';
        }
    }
    return bytes;
}

// tables.txt explains its own form.
void expect_case(const std::string& heading, const std::string& bytes) {
    const size_t colon = heading.find(':');
    const std::string words = heading.substr(std::min(colon + 2, heading.size()));
    std::string numbers = heading.substr(1, colon - 1);
    const size_t rows = 1 + std::count(numbers.begin(), numbers.end(), '/');
    std::replace(numbers.begin(), numbers.end(), '/', ' ');
    std::istringstream stream(numbers);
    const Values values(std::istream_iterator<double>{stream}, {});
    if (heading[0] == '=') return reads(grid(rows, values.size() / rows), bytes, values, words);
    refuses(grid(2, 3), bytes, words);
    if (values[0] > 0) refuses(grid(2, 3), bytes, text("line ", values[0], ", column ", values[1], ":"));
}

TEST(TableReader, PassesTheCasesThatTheToolsPass) {
    std::ifstream cases("../common/tests/tables.txt");
    ASSERT_TRUE(cases.is_open());
    for (std::string line, heading; std::getline(cases, line);) {
        if (line[0] == '=' || line[0] == '!') heading = line;
        if (line[0] == '>') expect_case(heading, unescaped(line.substr(1)));
    }
}

TEST(TableReader, DecodesWideEncodings) {
    const std::u16string table = u"# \U0001F600\r\n1\t\u22122,5\t100\r\n0,5\t5\t6,25\r\n";
    for (const bool big_endian : {false, true}) {
        reads(grid(2, 3), widened(u"\uFEFF" + table, big_endian), six);
        reads(grid(2, 3), widened(table, big_endian), six);
        reads(grid(2, 3), widened(u"\uFEFF" + table, big_endian, 4), six);
    }
    refuses(board, widened(u"\uFEFF1,2\r\n\r\n3,\U0001F600\u00E9", false),
            "line 3, column 2: found \"\U0001F600\u00E9\"");
}

TEST(TableReader, SkipsTitlesAndSaysSo) {
    const std::string data = "1,-2.5,100\n0.5,5,6.25\n";
    reads(grid(2, 3), "a,b,c\n" + data, six, "t.csv: skipped line 1 (\"a,b,c\") as a title or header\n");
    reads(grid(2, 3), "\nPlate 3 x 2; hot\tside,,\n,,\na,b,c\n" + data, six, "skipped line 2");
    reads(grid(2, 3), "Temp\xE9rature\n" + data, six, "Temp\u00E9rature");
    for (const char* lost : {"nan,nan", "#N/A,#N/A", "n/a,n/a", "1 200,1 300", "3;4", "3 4"}) {
        refuses(board, lost + "\n5,6\n7,8\n"s, "line 1, column 1");
    }
}

TEST(TableReader, KnowsTheHeadersOfPandas) {
    reads(board, ",x,y\n0,7,8\n", {7, 8}, "index");
    reads(board, ",0,1\n0,7,8\n", {7, 8}, "index");
    refuses(grid(2, 2), ",0,1\n0,1,2\n1,,\n2,3,4\n", "line 3, column 2: found a row of 0 values");
    refuses(board, ",0,1\n,7,8\n", "line 1, column 1: found an empty cell");

    reads(grid(2, 3), "0,1,2\n1,-2.5,100\n0.5,5,6.25\n", six, "skipped line 1 as a header");
    reads(square, "0,1\n5,6\n7,8\n", {5, 6, 7, 8}, "skipped line 1 as a header");
    reads(grid(2, 3), "0,1,2\n3,4,5\n", {0, 1, 2, 3, 4, 5});
    reads(square, "0,1\n5,6\n", {0, 1, 5, 6});
    reads(grid(1, 2, Surplus::leave_out), "0.0,1.0\n5,6\n", {0, 1}, "leaving out");
    reads(grid(1, 2, Surplus::leave_out), "0,1\n5,6\n7,8\n", {0, 1}, "counts as data");
    reads(board, "0,1\n5,6\n", {0, 1, 5, 6});
}

TEST(TableReader, PointsOutAnIndexThatItCannotBeSureOf) {
    const std::string hint = "the first column looks like an index";
    reads(grid(2, 2, Surplus::leave_out), "y,a,b\n0,1.5,2.25\n1,4.5,5\n", {0, 1.5, 1, 4.5}, hint);
    refuses(grid(2, 2), "\"1\" 1.5 2.25\n\"2\" 4.5 5\n", hint);
    refuses(square, "y,a,b\n0,1.5,2.25\n1,4.5,5\n", hint);
    for (const char* bytes : {"1,5,6\n1,7,8\n", "4,5,6\n5,7,8\n", "0,5\n1,6\n2,7\n"}) {
        const Outcome outcome = attempt(grid(2, 2, Surplus::leave_out), InputFile("t.csv", bytes, 64));
        expect_holds(outcome.notes, "leaving out the rest\n");
    }
}

TEST(TableReader, ReadsLifeCells) {
    reads(board, "1,234\n3.0,3.000e+00\n1,234\n0,-0\n1999,299", {1, 234, 3, 3, 1, 234, 0, 0, 1999, 299});
    for (const char* empty : {"", "\uFEFF", "\r\n", "# none\n;;\n"}) reads(board, empty, {});
    reads(board, "x,y\n", {}, "skipped line 1");
    refuses(board, "1,2\n2000,3\n", "t.csv, line 2, column 1: found \"2000\", expected x from 0 to 1999");
    refuses(board, "1,300\n", "line 1, column 2: found \"300\", expected y from 0 to 299");
    refuses(board, "1,-1\n", "found \"-1\"");
    refuses(board, "4294967297,1\n", "off the 2000 by 300 board");
    refuses(board, "1,2.5\n", "column 2: found \"2.5\", expected a whole number");
    refuses(board, "1,2\n3\n", "line 2, column 2: found a row of 1 value, expected 2");
    refuses(board, "1,2,3,4,5\n", "line 1, column 3: found \"3\", expected the end of the line");
    refuses(board, "Hello, world\n", "line 1, column 1: found \"Hello, world\", expected a table of numbers");
    refuses(board, "Chapter 1\nIt was 5 o'clock.\n", "line 1, column 1");
}

TEST(TableReader, NamesTheBadCell) {
    for (const char* cell : {"abc", "NaN", "-inf", "#DIV/0!", "#N/A", "#WERT!", "#NAME?", "####", "12abc",
                             "0x10", "1e", "-", ".", "1.2.3", "(5)", "5-", "1 2", "1e999", "\"7"}) {
        const std::string found = ": found \""s + cell + "\", expected a number";
        refuses(grid(2, 3), cell + ",2,3\n4,5,6\n"s, "t.csv, line 1, column 1" + found);
        refuses(grid(2, 3), "# c\n1,2,3\n\n4,"s + cell + ",6\n", "t.csv, line 4, column 2" + found);
    }
    refuses(grid(2, 3), "1,2,3\n4,,6\n", "line 2, column 2: found an empty cell, expected a number");
    refuses(grid(2, 3), "1\t2\t3\n\t5\t6\n", "line 2, column 1: found an empty cell");
    refuses(grid(2, 1), "1\n#REF!\n2\n", "line 2, column 1");
    refuses(board, "\uFF11,2\n", "full-width");
    refuses(square, "1,(2)\n3,4\n", "minus sign in front");
    refuses(square, "1e39\n", "fits a float");
    refuses(board, "1,\x1B[2J" + std::string(99, 'x'), "found \"?[2J" + std::string(36, 'x') + "...\"");
}

TEST(TableReader, NeverReadsThousandsSeparators) {
    refuses(grid(2, 2), "1;2,5\n3.5;4\n",
            "line 1, column 2: found \"2,5\", expected a number without a comma");
    refuses(grid(1, 2), "\"1,234\",2\n", "found \"1,234\" among whole numbers");
    refuses(board, "1.000;2\n", "found \"1.000\" among whole numbers");
    refuses(grid(2, 2, Surplus::leave_out), "1,2\n1,234.5,6\n", "line 2, column 3");
    reads(grid(1, 3), "1,125\t0,5\t2\n", {1.125, 0.5, 2});
    reads(grid(1, 2), "1,125\t2,000\n", {1.125, 2}, "read as a decimal mark");
}

TEST(TableReader, ChecksTheShape) {
    const std::string wide = "1,2,3\n4,5,6\n";
    reads(grid(1, 2, Surplus::leave_out), wide, {1, 2}, "has 2 rows of 3 values; using the first 1 row of 2");
    refuses(grid(3, 2, Surplus::leave_out), wide, "expected 3 rows of 2 values (the two sizes look swapped)");
    refuses(grid(2, 3, Surplus::leave_out), "1,2\n3,4\n5,6\n", "look swapped");
    refuses(grid(1, 3), wide, "line 2, column 1: found 2 rows of 3 values, expected 1 row of 3 values");
    refuses(grid(2, 2), wide, "line 1, column 3: found 2 rows of 3 values");
    refuses(grid(4, 3), wide, "line 3, column 1: found 2 rows");
    refuses(grid(2, 3), "1,2,3\n4,5,\n", "line 2, column 3: found a row of 2 values, expected 3");
    refuses(grid(2, 3), "1,2\n4,5,6\n", "line 1, column 3: found a row of 2 values, expected 3");
    refuses(grid(2, 3), "", "found no data");
    refuses(square, wide, "expected a square table");
    refuses(square, "1,2\n3,4\n5,6\n", "line 3, column 1");
    refuses(square, "1,2,3,4\n", "at most 3 by 3");
}

TEST(TableReader, NamesWhatIsNotText) {
    refuses(board, "PK\3\4\24\0\6\0"s, "found a spreadsheet");
    refuses(board, "\0\0\0 ftypisom"s, "found a video");
    refuses(board, "\n\n<!DOCTYPE html>\n", "found a web page");
    refuses(board, "1,2\n3,4\0\0"s, "found binary data");
    expect_holds(attempt(board, InputFile("/dev/zero")).error, "binary data");
    EXPECT_THROW(InputFile("/no/such/file"), RunError);
    EXPECT_THROW(InputFile("/"), RunError);
}

TEST(TableReader, HeadConsumesNothing) {
    InputFile file("t.csv", "\uFEFF1,2\r\n3,4", 3);
    EXPECT_EQ(file.head(), "1,2\n3,4");
    EXPECT_EQ(board(file), (Values{1, 2, 3, 4}));
}

// Reads a pipe that holds `start` and then `word` for ever.
Outcome attempt_endless(const Reader& reader, const std::string& start, const std::string& word) {
    int ends[2];
    EXPECT_EQ(pipe(ends), 0);
    const auto handler = std::signal(SIGPIPE, SIG_IGN);
    std::thread writer([&] {
        std::string block;
        while (block.size() < 60000) block += word;
        for (auto next = start + block; write(ends[1], next.data(), next.size()) > 0;) next = block;
    });
    Outcome outcome = attempt(reader, InputFile(text("/dev/fd/", ends[0])));
    close(ends[0]);
    writer.join();
    close(ends[1]);
    std::signal(SIGPIPE, handler);
    return outcome;
}

TEST(TableReader, StopsOnEndlessInput) {
    expect_holds(attempt_endless(board, "", "y").error, "line 1, column 1: found \"yyy");
    expect_holds(attempt_endless(board, "", "y\n").error, "line 1, column 1: found \"y\"");
    expect_holds(attempt_endless(board, "", " ").error, "without a number");
    expect_holds(attempt_endless(board, "1,2\n", "7").error, "line 2, column 1: found a line that goes on");
    expect_holds(attempt_endless(grid(2, 2, Surplus::leave_out), "", "1,").error, "found a row of over");
}

TEST(TableReader, ReadsARowOfManyMegabytes) {
    Values values(250'000);
    std::string row;
    for (size_t i = 0; i < values.size(); ++i) {
        values[i] = double(i) + 0.5;
        row += "\"" + std::to_string(i) + ",500000000000\",";
    }
    ASSERT_GT(row.size(), 5'000'000U);
    const Reader reader = grid(1, values.size());
    EXPECT_TRUE(attempt(reader, InputFile("t.csv", row, 1 << 18)).values == values);
    expect_holds(attempt(reader, InputFile("t.csv", row + "x", 1 << 18)).error, "line 1, column 250001:");
}

TEST(TableReader, RoundsAsTheCLibraryDoes) {
    // Halfway between two values, or so close that rounding twice goes wrong; then the ends of the range.
    std::vector<std::string> numbers = {"9007199254740993",
                                        "9007199254740993.000000000001",
                                        "16777217",
                                        "1.00000005960464478",
                                        "1.000000059604644775390625",
                                        "7.038531e-26",
                                        "18446744073709551617",
                                        "3.4028235e38",
                                        "1e-45",
                                        "4.9e-324",
                                        "1e-999"};
    std::mt19937_64 random(1);
    while (numbers.size() < 40'000) {
        const double value = std::ldexp(double(random()), int(random() % 160) - 140);
        numbers.push_back(printed(random() % 2 ? "%.*e" : "%.*f", int(random() % 22), value));
    }
    std::string bytes;
    for (const std::string& number : numbers) bytes += number + '\n';
    InputFile for_doubles("t.csv", bytes, 1 << 14), for_floats("t.csv", bytes, 1 << 14);
    const Values doubles = grid(numbers.size(), 1)(for_doubles);
    std::vector<float> floats(numbers.size());
    read_matrix(for_floats, {numbers.size(), 1}, floats.data());
    for (size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_EQ(doubles[i], std::strtod(numbers[i].c_str(), nullptr)) << numbers[i];
        ASSERT_EQ(floats[i], std::strtof(numbers[i].c_str(), nullptr)) << numbers[i];
    }
}

TEST(TableReader, RandomTablesSurviveRandomDialects) {
    for (int seed = 0; seed < 150; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const auto pick = [&](std::vector<std::string> choices) {
            return choices[random() % choices.size()];
        };
        const std::string separator = pick({",", ";", "\t", " "}), line_end = pick({"\n", "\r\n", "\r"});
        const std::string quote = pick({"", "\""}), title = pick({"", "Heat, at first" + line_end});
        const bool decimal_comma = random() % 2 && (separator != "," || !quote.empty());
        const Shape shape{random() % 9 + 1, random() % 9 + 2};

        Values values;
        std::string bytes = pick({"", "\uFEFF"}) + title;
        for (size_t i = 1; i <= shape.rows * shape.columns; ++i) {
            values.push_back(std::uniform_real_distribution<double>(-1e4, 1e4)(random));
            std::string number = printed(random() % 2 ? "%.*e" : "%+.*g", 17, values.back());
            if (decimal_comma) number[number.find('.')] = ',';
            for (const std::string& part : {pick({"", " "}), quote, number, quote, pick({"", "\u00A0"})})
                bytes += part;
            bytes += i % shape.columns ? separator : pick({"", separator}) + line_end;
            if (i % shape.columns == 0)
                bytes += pick({"", line_end, "# 1,2" + line_end, separator + line_end});
        }
        reads(grid(shape.rows, shape.columns), bytes, values, title.empty() ? "" : "skipped line 1");
    }
}

}  // namespace
}  // namespace lab
