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

    // Lists the different values of address / unit among some lanes, and returns how many there are.
    unsigned distinct(unsigned unit, uintptr_t (&found)[warpSize], unsigned among = ~0u) const {
        unsigned count = 0;
        for (unsigned rest = lanes & among; rest; rest &= rest - 1)
            found[count++] = addresses[__builtin_ctz(rest)] / unit;
        std::sort(found, found + count);
        return std::unique(found, found + count) - found;
    }
    unsigned distinct(unsigned unit) const {
        uintptr_t found[warpSize];
        return distinct(unit, found);
    }

    unsigned sectors() const { return distinct(sector_bytes); }
    unsigned fewest_sectors() const { return (distinct(bytes) * bytes + sector_bytes - 1) / sector_bytes; }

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
    unsigned fewest_wavefronts(bool is_load) const { return wavefronts(is_load, 1); }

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
        const unsigned width = std::max(bytes, bank_bytes);
        uintptr_t places[warpSize];
        unsigned in_bank[bank_count] = {};
        for (unsigned i = distinct(width, places, among); i-- > 0;)
            ++in_bank[places[i] * width / bank_bytes % bank_count];
        return *std::max_element(in_bank, in_bank + bank_count);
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

}  // namespace cuda_host::watched
