#include "plate.h"

#include <algorithm>
#include <cstring>

#include "common/base/parallel.h"
#include "common/base/random.h"

namespace stencil {
namespace {

constexpr double freezing = 32, room = 72, boiling = 212;

// A plate of temperature(x, y), filled on all cores in pieces large enough to be worth a thread.
template <class Temperature>
Plate make_plate(Extent size, Temperature temperature) {
    Plate plate(size);
    const long rows_per_piece = lab::ceil_div(1 << 18, size.x);
    lab::parallel_for(lab::ceil_div<long>(size.y, rows_per_piece), [&](size_t piece) {
        const long first = long(piece) * rows_per_piece;
        for (long y = first; y < std::min<long>(first + rows_per_piece, size.y); y++) {
            for (long x = 0; x < size.x; x++) plate.row(y)[x] = temperature(x, y);
        }
    });
    return plate;
}

}  // namespace

bool Plate::operator==(const Plate& other) const {
    return size_.x == other.size_.x && size_.y == other.size_.y &&
           std::memcmp(data(), other.data(), cells(size_) * sizeof(double)) == 0;
}

Plate random_plate(Extent size, uint64_t seed) {
    return make_plate(size, [=](long x, long y) {
        return freezing + (boiling - freezing) * lab::random_fraction(seed, x, y);
    });
}

Plate sample_plate(Extent size) {
    return make_plate(size, [=](long x, long y) {
        const long quarter = 4 * y / size.y;
        if (size.x == size.y && 4 * x / size.x != quarter) return room;
        return quarter == 0 ? boiling : quarter == 2 ? freezing : room;
    });
}

}  // namespace stencil
