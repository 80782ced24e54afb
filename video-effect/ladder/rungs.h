// The ladder from the course's kernel to the tuned engine. Each rung adds one idea to the one before.
#pragma once

#include "../program/frames.h"
#include "common/device/rung.h"

namespace video::ladder {

// Some frames to filter, one after another. All pointers are the device's.
struct Batch {
    const uint8_t* in;
    uint8_t* out;  // a rung writes the rows, and not the padding behind them
    FrameShape shape;
    int frames;
    const float* weights;
    int side;
    Target target;
};

lab::Timing run_tile(const Batch& batch);
lab::Timing run_registers(const Batch& batch);

struct Rung {
    const char* name;
    lab::Timing (*run)(const Batch& batch);
};

inline constexpr Rung rungs[] = {{"tile", run_tile}, {"registers", run_registers}};

}  // namespace video::ladder
