#include "executor/runtime/variables.h"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "executor/runtime/support.h"

namespace cuda_host {
namespace {

// A large array is mostly zeros. Its pages are neither kept nor written without need, and so take no memory.
constexpr size_t page_bytes = 4096;
const char zeros[page_bytes] = {};

struct Variable {
    char* start;
    size_t bytes;
    std::map<size_t, std::string> pages;  // by their offsets, unless they are all zeros
};

struct Variables {
    std::mutex mutex;  // a kernel's static variable is announced when a thread first comes to it
    std::vector<Variable> all;
};

}  // namespace

FirstValue::FirstValue(const volatile void* address, size_t bytes) {
    Variable variable{static_cast<char*>(const_cast<void*>(address)), bytes, {}};
    for (size_t at = 0; at < bytes; at += page_bytes) {
        const size_t count = std::min(page_bytes, bytes - at);
        if (std::memcmp(variable.start + at, zeros, count) != 0)
            variable.pages[at].assign(variable.start + at, count);
    }
    const std::lock_guard lock(immortal<Variables>().mutex);
    immortal<Variables>().all.push_back(std::move(variable));
}

void restore_variables() {
    const std::lock_guard lock(immortal<Variables>().mutex);
    for (const auto& [start, bytes, pages] : immortal<Variables>().all) {
        for (size_t at = 0; at < bytes; at += page_bytes) {
            const size_t count = std::min(page_bytes, bytes - at);
            const char* const first = pages.count(at) != 0 ? pages.at(at).data() : zeros;
            // A constant never differs, and must not be written.
            if (std::memcmp(start + at, first, count) != 0) std::memcpy(start + at, first, count);
        }
    }
}

}  // namespace cuda_host
