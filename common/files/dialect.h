// The reader's second stage: what the head of a file says about all of it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lab {

struct Dialect {
    char separator = ',';
    bool index_column = false;  // each row starts with a label, as pandas and R write it
};

struct Layout {
    Dialect dialect;
    size_t data_offset = 0;  // of the first row of data, or of the end if there is none
    size_t data_line = 1;
    bool first_row_counts = false;   // it is 0,1,...,n-1, so the table's height decides if it is a header
    std::vector<std::string> notes;  // for the user: what was skipped
};

// `head` is the start of the file's text, or all of it, and ends with LF. Throws RunError for prose.
Layout settle_layout(const std::string& file, std::string_view head, bool is_whole_file);

}  // namespace lab
