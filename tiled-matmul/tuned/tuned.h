// The tuned engine's product of matrices that are already on the device.
#pragma once

#include "operands.h"

namespace matmul::tuned {

// Large tiles are the most efficient, and small ones spread a small product over more multiprocessors.
enum class TileSize { small, medium, large };

struct Plan {
    TileSize size;
    int split_tiles;  // see stream_k.cuh; at most as many as there are
};

// The fastest for this device.
Plan plan_for(int n);

// Whether this device has the shared memory for it.
bool fits(TileSize size);

class Product {
  public:
    explicit Product(Plan plan);

    // Queues operands.c = operands.a * operands.b.
    lab::Launch multiply(const Operands& operands) const;

  private:
    Plan plan_;
    DeviceBuffer<unsigned> tickets_;
    DeviceBuffer<int> head_done_;
};

}  // namespace matmul::tuned
