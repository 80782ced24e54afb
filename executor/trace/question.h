// What a trace is to find out. scripts/cuda_labs/trace/question.py words it, one key and its value to a line.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <set>
#include <string>

#include <cuda_host/vectors.h>

namespace cuda_host::watched::trace {

struct Question {
    // Which launch: the `launch`th of a kernel, or any from `first` to `last` of the whole run.
    std::set<std::string> kernels;  // a name, and addresses such as "@4f10"; none means each kernel
    uint64_t launch = 0, first = 0, last = 0;

    // Which thread: the last to write an element or a byte, or else the one that is named.
    std::string element;  // as in "tile[2][3].x"
    uint64_t allocation = 0, offset = 0;
    std::optional<uint3> block, thread;

    bool asks_for_copies = false;
    bool page = false;  // as much of the launch as a page can show
};

inline Question read_question(const std::string& text) {
    Question question;
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
        const size_t blank = text.find(' ', start);
        const std::string key = text.substr(start, blank - start),
                          value = text.substr(blank + 1, end - blank - 1);
        char* rest = nullptr;
        const uint64_t x = strtoull(value.c_str(), &rest, 10), y = strtoull(rest, &rest, 10),
                       z = strtoull(rest, &rest, 10);
        if (key == "kernel") question.kernels.insert(value);
        if (key == "launch") question.launch = x;
        if (key == "launches") question.first = x, question.last = y;
        if (key == "element") question.element = value;
        if (key == "byte") question.allocation = x, question.offset = y;
        if (key == "block") question.block = uint3{unsigned(x), unsigned(y), unsigned(z)};
        if (key == "thread") question.thread = uint3{unsigned(x), unsigned(y), unsigned(z)};
        if (key == "copies") question.asks_for_copies = true;
        if (key == "page") question.page = true;
    }
    return question;
}

}  // namespace cuda_host::watched::trace
