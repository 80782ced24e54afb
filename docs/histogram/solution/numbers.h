// Reads the input. Students need not change this file, and the grader replaces it.
#pragma once

#include <fstream>
#include <iterator>
#include <vector>

inline std::vector<float> read_numbers(const char* path) {
    std::ifstream file(path);
    return {std::istream_iterator<float>(file), std::istream_iterator<float>()};
}
