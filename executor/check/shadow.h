// What is remembered of memory, a page at a time, and only for pages that are touched.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "executor/check/findings.h"
#include "executor/watch/regions.h"

namespace cuda_host::watched {

constexpr size_t page_bytes = 4096, line_bytes = 64;

// A set of a page's bytes.
struct Bytes {
    std::array<uint64_t, page_bytes / line_bytes> lines{};

    Bytes() = default;
    Bytes(size_t offset, size_t count) { add(offset, count); }

    bool has(size_t offset) const { return lines[offset / 64] >> offset % 64 & 1; }
    void add(size_t offset, size_t count);
    void add(const Bytes& other);
    bool remove(const Bytes& other);  // whether any are left
    size_t count_in(size_t offset, size_t count) const;
    size_t first_in_common(const Bytes& other) const;  // page_bytes if there is none
};

// A launch, a copy or a callback.
struct Operation {
    unsigned stream;
    bool is_blocking;  // its stream takes turns with the default one
    uint64_t number;
    Place place;
    unsigned kernel;          // 0 unless it is a launch
    size_t staged_bytes = 0;  // of a cudaMemcpy that returns before they have arrived
    bool has_fenced = false;  // beyond a block, so its flags may hand data over
};

// Bytes that an operation has touched, until the host has waited for it.
struct Use {
    Operation operation;
    Access access;
    Place place;
    Bytes bytes;
    Reach reach = Reach::system;  // of an atomic
};

// An access of the running launch, as the time, the thread and the site in one number (see order.h).
using Cell = uint64_t;

// Of the reads and the atomics, the oldest that may still race is kept, and the newest. A write that has lost
// a race is kept among the atomics.
enum Plane { last_write, old_read, new_read, old_atomic, new_atomic, plane_count };

struct Page {
    // During a launch. A cell stands for 1 << shift bytes: as many as the smallest access so far.
    Cell* planes[plane_count] = {};
    uint64_t touched_lines = 0;
    unsigned shift = 0;

    bool all_written = false;
    Bytes written;  // before this launch
    std::vector<Use> uses;

    Cell* plane(Plane which) { return planes[which] ? planes[which] : add_plane(which); }
    void refine(unsigned smaller_shift);
    void mark_written(const Bytes& bytes);
    // Empties the planes, and returns what each site touched.
    std::vector<Use> sum_up(const Operation& launch);

  private:
    Cell* add_plane(Plane which);
};

void make_pages(Region& region);
void forget_pages(Region& region);
Page& page_at(Region& region, size_t offset);

// Calls visit(page, the page's offset in the region, offset in the page, count) for each page of a range.
template <class Visit>
void each_page(Region& region, size_t offset, size_t count, Visit visit) {
    while (count > 0) {
        const size_t in_page = offset % page_bytes, part = std::min(count, page_bytes - in_page);
        visit(page_at(region, offset), offset - in_page, in_page, part);
        offset += part;
        count -= part;
    }
}

}  // namespace cuda_host::watched
