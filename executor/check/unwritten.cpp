#include "executor/check/unwritten.h"

#include <algorithm>

namespace cuda_host::watched {
namespace {

// Filling more would take memory that the program may never touch.
constexpr size_t most_fresh_bytes = 256 << 20;

const char* const output_advice =
    "Does the grid cover all the data? Division rounds down, so n elements need (n + block - 1) / block "
    "blocks. Look at the kernel's guard and its index too.";

// The program gets the zeros that a GPU would most likely give it.
void clear_fresh_words(uintptr_t address, size_t bytes) {
    for (uintptr_t word = address & ~uintptr_t(3); word < address + bytes; word += 4) {
        if (looks_fresh(word)) memset(reinterpret_cast<void*>(word), 0, 4);
    }
}

// The unwritten stretches of a copy's source, as offsets in its region.
std::vector<Span> find_gaps(const Copy& copy, Region& from) {
    std::vector<Span> gaps;
    for (size_t row = 0; row < copy.rows; ++row) {
        each_page(from, uintptr_t(copy.from) - from.start + row * copy.from_pitch, copy.row_bytes,
                  [&](const Page& page, size_t page_start, size_t offset, size_t count) {
                      if (page.all_written || page.written.count_in(offset, count) == count) return;
                      for (size_t byte = offset; byte < offset + count; ++byte) {
                          if (page.written.has(byte)) continue;
                          if (gaps.empty() || gaps.back().start + gaps.back().bytes != page_start + byte)
                              gaps.push_back({page_start + byte, 0});
                          ++gaps.back().bytes;
                      }
                  });
    }
    return gaps;
}

void warn_of_gaps(std::vector<Span> gaps, const Region& from, size_t copied_bytes, Place place) {
    // Writes of several sizes mean a struct, and short gaps its padding.
    const bool is_struct = from.smallest_write < from.largest_write;
    gaps.erase(std::remove_if(gaps.begin(), gaps.end(), [&](Span gap) { return is_struct && gap.bytes < 8; }),
               gaps.end());
    // So does a gap after every three values, as in struct __align__(16) { float x, y, z; }.
    const auto is_fourth = [](Span gap) { return gap.start % 16 == 12 && gap.bytes == 4; };
    if (gaps.size() > 1 && gaps.size() * 16 == copied_bytes &&
        std::all_of(gaps.begin(), gaps.end(), is_fourth))
        return;
    if (gaps.empty() || from.excused || !is_first("unwritten-output", place, from.made)) return;

    const size_t size = from.largest_write && !is_struct ? from.largest_write : 1;
    size_t unwritten = 0;
    std::string which;
    for (size_t i = 0; i < gaps.size(); ++i) {
        unwritten += gaps[i].bytes;
        const size_t first = gaps[i].start / size, last = (gaps[i].start + gaps[i].bytes - 1) / size;
        if (i < 3 || i + 1 == gaps.size())
            which += (i ? ", " : "") + (first == last ? text("%zu", first) : text("%zu to %zu", first, last));
        if (i == 3 && gaps.size() > 4) which += ", ...";
    }
    if (unwritten == copied_bytes && !from.largest_write) {
        return report(
            {"unwritten-output",
             "nothing was ever written to the memory that is copied back",
             place,
             "the source is " + from.title(),
             {},
             "Is this the array that the kernel writes, and is the kernel launched before the copy?",
             "",
             all_unwritten});
    }
    report({"unwritten-output",
            "part of the memory that is copied back was never written",
            place,
            text("%zu of the %zu %s copied from ", (unwritten + size - 1) / size, copied_bytes / size,
                 size > 1 ? "elements" : "bytes") +
                from.title() + " are unwritten: " + which,
            {},
            output_advice});
}

}  // namespace

void make_fresh(Region& region) {
    if (!arena.holds(region.start)) {  // a variable, or memory that the host has registered
        region.starts_written = region.space != Space::shared;
        return;
    }
    const bool is_filled = region.space == Space::managed && region.bytes <= most_fresh_bytes;
    if (is_filled) std::fill_n(reinterpret_cast<uint32_t*>(region.start), (region.bytes + 3) / 4, fresh_word);
    region.starts_written = region.space != Space::device && !is_filled;
}

void see_host_writes(Region& region, size_t offset) {
    Page& page = page_at(region, offset);
    if (region.space != Space::managed || page.all_written) return;
    Bytes changed;
    for (size_t word = 0; word < page_bytes; word += 4) {
        if (!looks_fresh(region.start + offset / page_bytes * page_bytes + word))
            changed.lines[word / 64] |= uint64_t(15) << word % 64;
    }
    page.mark_written(changed);
}

void read_unwritten(Region& region, const Site& site, uintptr_t address, size_t bytes, size_t unwritten) {
    if (region.space == Space::managed) clear_fresh_words(address, bytes);
    // Copying a struct takes its padding and its unused members along.
    const bool may_be_struct = bytes > 8 || region.smallest_write < bytes || region.space == Space::managed;
    if (region.excused || (unwritten < bytes && may_be_struct) || !is_first("unwritten-read", site.number))
        return;
    const bool shared = region.space == Space::shared;
    report({"unwritten-read",
            text("read of %s memory that was never written", shared ? "shared" : "global"),
            site.place,
            who() + " " + verb(site.access) + " " + region.element(address, bytes) +
                (shared ? ", which no thread of its block has written"
                        : ", which no copy, cudaMemset or kernel has written"),
            {},
            shared
                ? "Shared memory starts with garbage in each block. Fill all of it that is read, at the "
                  "edges of the data too, and then call __syncthreads()."
                : "New memory holds garbage. Check the index here, and that the copy or kernel which fills "
                  "this memory covers all of it; a copy's size is in bytes. A sum needs a cudaMemset first.",
            text("%zx", region.start)});
}

void host_reads_fresh(Region& region, const void* instruction, uintptr_t address, size_t bytes) {
    const size_t offset = address - region.start;
    if (page_at(region, offset).written.has(offset % page_bytes)) return;
    clear_fresh_words(address, bytes);
    if (region.excused || !region.last_launch || !is_first("unwritten-output", uintptr_t(instruction)))
        return;
    report({"unwritten-output",
            "the host reads managed memory that was never written",
            here(),
            "it reads " + region.element(address, bytes),
            {},
            output_advice,
            text("%zx", region.start)});
}

void copy_writtenness(const Copy& copy, Region* to, Region* from, Place place) {
    const bool stays_on_device = to && to->space == Space::device;
    std::vector<Span> gaps;
    if (from && from->space == Space::device) {
        gaps = find_gaps(copy, *from);
        if (!stays_on_device) warn_of_gaps(gaps, *from, copy.rows * copy.row_bytes, place);
    }
    if (!to) return;
    if (from && from->excused) to->excused = true;

    auto gap = stays_on_device ? gaps.begin() : gaps.end();
    for (size_t row = 0; row < copy.rows; ++row) {
        const size_t to_row = uintptr_t(copy.to) - to->start + row * copy.to_pitch;
        const size_t from_row = from ? uintptr_t(copy.from) - from->start + row * copy.from_pitch : 0;
        for (size_t done = 0; done < copy.row_bytes;) {
            const bool meets_gap = gap != gaps.end() && gap->start < from_row + copy.row_bytes;
            const size_t end = meets_gap ? std::max(gap->start, from_row) - from_row : copy.row_bytes;
            each_page(*to, to_row + done, end - done, [](Page& page, size_t, size_t offset, size_t count) {
                page.mark_written({offset, count});
            });
            done = meets_gap ? gap->start + gap->bytes - from_row : end;
            if (meets_gap && done <= copy.row_bytes) ++gap;
        }
    }
}

}  // namespace cuda_host::watched
