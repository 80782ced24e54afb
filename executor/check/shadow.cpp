#include "executor/check/shadow.h"

#include <algorithm>

#include "executor/check/order.h"

namespace cuda_host::watched {
namespace {

// Planes that hold only zeros, by their shift. Each launch takes up those of the last.
std::vector<Cell*>& spare_planes(unsigned shift) {
    return immortal<std::array<std::vector<Cell*>, 5>>()[shift];
}

// The program would get the blame for an exception.
template <class T>
T* unless_null(T* memory) {
    if (!memory) needs_gpu("it touches more memory than can be watched here, but a smaller input would do");
    return memory;
}

// Calls visit(line, bits) for each line that the bytes lie in.
template <class Visit>
void each_line(size_t offset, size_t count, Visit visit) {
    while (count > 0) {
        const size_t in_line = std::min(count, 64 - offset % 64);
        visit(offset / 64, ~uint64_t(0) >> (64 - in_line) << offset % 64);
        offset += in_line;
        count -= in_line;
    }
}

}  // namespace

void Bytes::add(size_t offset, size_t count) {
    each_line(offset, count, [&](size_t line, uint64_t bits) { lines[line] |= bits; });
}

void Bytes::add(const Bytes& other) {
    for (size_t line = 0; line < lines.size(); ++line) lines[line] |= other.lines[line];
}

bool Bytes::remove(const Bytes& other) {
    uint64_t left = 0;
    for (size_t line = 0; line < lines.size(); ++line) left |= lines[line] &= ~other.lines[line];
    return left != 0;
}

size_t Bytes::count_in(size_t offset, size_t count) const {
    size_t found = 0;
    each_line(offset, count,
              [&](size_t line, uint64_t bits) { found += __builtin_popcountll(lines[line] & bits); });
    return found;
}

size_t Bytes::first_in_common(const Bytes& other) const {
    for (size_t line = 0; line < lines.size(); ++line) {
        if (const uint64_t both = lines[line] & other.lines[line]) return line * 64 + __builtin_ctzll(both);
    }
    return page_bytes;
}

Cell* Page::add_plane(Plane which) {
    std::vector<Cell*>& spare = spare_planes(shift);
    if (spare.empty()) return planes[which] = unless_null(new (std::nothrow) Cell[page_bytes >> shift]());
    planes[which] = spare.back();
    spare.pop_back();
    return planes[which];
}

void Page::refine(unsigned smaller_shift) {
    const unsigned old_shift = std::exchange(shift, smaller_shift);
    for (int which = 0; which < plane_count; ++which) {
        Cell* coarse = planes[which];
        if (!coarse) continue;
        Cell* fine = add_plane(Plane(which));
        for (size_t i = 0; i < page_bytes >> shift; ++i) fine[i] = coarse[i >> (old_shift - shift)];
        std::fill_n(coarse, page_bytes >> old_shift, 0);
        spare_planes(old_shift).push_back(coarse);
    }
}

void Page::mark_written(const Bytes& bytes) {
    if (all_written) return;
    written.add(bytes);
    all_written =
        std::all_of(written.lines.begin(), written.lines.end(), [](uint64_t line) { return !~line; });
}

std::vector<Use> Page::sum_up(const Operation& launch) {
    std::vector<Use> found;
    const size_t cells_in_line = line_bytes >> shift;
    const uint64_t one_cell = (uint64_t(1) << (1 << shift)) - 1;
    for (Cell*& cells : planes) {
        if (!cells) continue;
        const Site* site = nullptr;
        Use* use = nullptr;
        for (uint64_t lines = touched_lines; lines; lines &= lines - 1) {
            const size_t line = __builtin_ctzll(lines);
            for (size_t i = 0; i < cells_in_line; ++i) {
                const Cell cell = std::exchange(cells[line * cells_in_line + i], 0);
                if (!cell) continue;
                if (!site || site->number != site_number(cell)) {
                    site = &site_of(cell);
                    const auto same = std::find_if(found.begin(), found.end(), [&](const Use& other) {
                        return other.place == site->place && other.access == site->access;
                    });
                    use = same != found.end()
                              ? &*same
                              : &found.emplace_back(Use{launch, site->access, site->place, {}, site->reach});
                }
                use->bytes.lines[line] |= one_cell << (i << shift);
            }
        }
        spare_planes(shift).push_back(std::exchange(cells, nullptr));
    }
    touched_lines = 0;
    return found;
}

void make_pages(Region& region) {
    region.pages = static_cast<Page**>(calloc(region.bytes / page_bytes + 1, sizeof(Page*)));
}

void forget_pages(Region& region) {
    for (size_t page = 0; page <= region.bytes / page_bytes; ++page) delete region.pages[page];
    free(static_cast<void*>(std::exchange(region.pages, nullptr)));
}

Page& page_at(Region& region, size_t offset) {
    Page*& page = region.pages[offset / page_bytes];
    if (page) return *page;
    page = unless_null(new (std::nothrow) Page);
    const size_t inside = std::min(page_bytes, region.bytes - offset / page_bytes * page_bytes);
    const size_t unwritten = region.starts_written ? 0 : inside;
    page->mark_written({unwritten, page_bytes - unwritten});
    return *page;
}

}  // namespace cuda_host::watched
