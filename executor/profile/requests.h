// What one request costs on a GPU of compute capability 7.0 or later. A request is the lanes of a warp at one
// instruction.
#pragma once

#include <algorithm>
#include <cstdint>

#include <cuda_host/threads.h>

namespace cuda_host::watched {

constexpr unsigned sector_bytes = 32, bank_count = 32, bank_bytes = 4;

struct Request {
    unsigned lanes = 0;  // those that take part
    unsigned bytes = 0;  // 1, 2, 4, 8 or 16
    uintptr_t addresses[warpSize] = {};

    bool has(unsigned lane) const { return lanes >> lane & 1; }
    uintptr_t first_address() const { return addresses[__builtin_ctz(lanes)]; }

    // Wide accesses go by halves or quarters of the warp. A load takes two of those at once if their lanes
    // come in pairs that want the same element, and no bank is wanted twice.
    unsigned wavefronts(bool is_load, unsigned most_in_bank = warpSize) const {
        if (bytes <= bank_bytes) return std::min(busiest_bank(~0u), most_in_bank);
        const unsigned part = bank_count * bank_bytes / bytes;
        unsigned total = 0;
        for (unsigned first = 0; first < warpSize; first += 2 * part) {
            const unsigned low = ((1u << part) - 1) << first, high = low << part;
            const bool at_once = is_load && (pairs_agree(low | high, 1) || pairs_agree(low | high, 2)) &&
                                 busiest_bank(low | high) == 1;
            total += at_once ? 1
                             : std::min(busiest_bank(low), most_in_bank) +
                                   std::min(busiest_bank(high), most_in_bank);
        }
        return total;
    }
    unsigned fewest_wavefronts(bool is_load) const {
        return bytes <= bank_bytes ? 1 : wavefronts(is_load, 1);
    }

    // The distance that most lanes keep from the one before, or `irregular`.
    static constexpr ptrdiff_t irregular = PTRDIFF_MIN;
    ptrdiff_t stride() const {
        ptrdiff_t steps[warpSize];
        unsigned count = 0;
        for (unsigned lane = 1; lane < warpSize; ++lane) {
            if (has(lane) && has(lane - 1)) steps[count++] = ptrdiff_t(addresses[lane] - addresses[lane - 1]);
        }
        const ptrdiff_t* usual = std::find_if(steps, steps + count, [&](ptrdiff_t step) {
            return 2 * std::count(steps, steps + count, step) >= count;
        });
        return usual == steps + count ? irregular : *usual;
    }

  private:
    // A wavefront serves one word of each bank, to any number of lanes.
    unsigned busiest_bank(unsigned among) const {
        const unsigned shift = __builtin_ctz(std::max(bytes, bank_bytes));
        const unsigned banks = bank_count * bank_bytes >> shift;  // of that width
        uintptr_t places[bank_count][warpSize];
        unsigned char in_bank[bank_count] = {}, most = 0;
        for (unsigned rest = lanes & among; rest; rest &= rest - 1) {
            const uintptr_t place = addresses[__builtin_ctz(rest)] >> shift, bank = place & (banks - 1);
            unsigned i = 0;
            while (i < in_bank[bank] && places[bank][i] != place) ++i;
            if (i < in_bank[bank]) continue;
            places[bank][i] = place;
            most = std::max(most, ++in_bank[bank]);
        }
        return most;
    }

    bool pairs_agree(unsigned among, unsigned distance) const {
        for (unsigned lane = 0; lane < warpSize; ++lane) {
            if (among >> lane & 1 && has(lane) && has(lane ^ distance) &&
                addresses[lane] != addresses[lane ^ distance])
                return false;
        }
        return true;
    }
};

// The different elements of a request, as runs of neighbours in rising order. Most requests have one or two.
class Runs {
  public:
    struct Run {
        uintptr_t first, last;
    };

    explicit Runs(const Request& request) : bytes_(request.bytes) {
        if (request.lanes == ~0u && take(request.addresses, warpSize)) return;
        uintptr_t active[warpSize];
        unsigned count = 0;
        for (unsigned rest = request.lanes; rest; rest &= rest - 1)
            active[count++] = request.addresses[__builtin_ctz(rest)];
        if (take(active, count)) return;
        std::sort(active, active + count);
        take(active, count);
    }

    const Run* begin() const { return runs_; }
    const Run* end() const { return end_; }

    unsigned elements() const {
        uintptr_t total = 0;
        for (const Run& run : *this) total += run.last - run.first + bytes_;
        return total >> __builtin_ctz(bytes_);
    }
    unsigned sectors() const {
        uintptr_t total = 0, counted = 0;
        for (const Run& run : *this) {
            total += run.last / sector_bytes - std::max(run.first / sector_bytes - 1, counted);
            counted = run.last / sector_bytes;
        }
        return total;
    }
    unsigned fewest_sectors() const { return (elements() * bytes_ + sector_bytes - 1) / sector_bytes; }

  private:
    // False if an address lies before the run that is being made.
    [[gnu::always_inline]] bool take(const uintptr_t* addresses, unsigned count) {
        const uintptr_t bytes = bytes_;
        uintptr_t first = addresses[0], last = first;
        Run* run = runs_;
#pragma GCC unroll 32
        for (unsigned i = 1; i < count; ++i) {
            const uintptr_t address = addresses[i];
            if (__builtin_expect(address != last + bytes, 0)) {
                if (address < first) return false;
                if (address <= last) continue;
                *run++ = {first, last};
                first = address;
            }
            last = address;
        }
        *run++ = {first, last};
        end_ = run;
        return true;
    }

    unsigned bytes_;
    Run runs_[warpSize], *end_ = runs_;
};

}  // namespace cuda_host::watched
