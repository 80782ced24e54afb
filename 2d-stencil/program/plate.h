// The temperatures of a plate, on the host. The assignment calls it a grid, which here means a launch's.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common/base/host_array.h"
#include "common/device/launch.h"

namespace stencil {

using lab::Extent;

// size.x counts columns and size.y rows.
HOST_DEVICE constexpr long cells(Extent size) { return long(size.x) * size.y; }

class Plate {
  public:
    explicit Plate(Extent size) : size_(size), values_(cells(size)) {}

    Extent size() const { return size_; }
    double* data() { return values_.data(); }
    const double* data() const { return values_.data(); }
    double* row(long y) { return data() + y * size_.x; }
    const double* row(long y) const { return data() + y * size_.x; }

    // Bit for bit.
    bool operator==(const Plate& other) const;

  private:
    Extent size_;
    lab::HostArray<double> values_;
};

// Cell (x, y) is 32 + 180 * random_fraction(seed, x, y), whatever the plate's size.
Plate random_plate(Extent size, uint64_t seed);

// The course's layout: 212 in the first quarter of the rows, 32 in the third and 72 elsewhere. On a square
// plate the two zones also keep to the same quarters of the columns.
Plate sample_plate(Extent size);

}  // namespace stencil
