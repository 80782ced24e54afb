// What the ladders share. A rung is one file of an assignment's ladder/, and runs as --engine NAME.
#pragma once

#include <string>
#include <vector>

#include "launch.h"

namespace lab {

// What a rung returns: the time of its kernels, and the shape of the main one.
struct Timing {
    template <class Dim3>
    Timing(double kernel_seconds, Dim3 grid, Dim3 block)
        : seconds(kernel_seconds), launch{{int(grid.x), int(grid.y)}, {int(block.x), int(block.y)}} {}

    double seconds;
    Launch launch;
};

// Null if the engine is no rung.
template <class Rung, size_t Count>
const Rung* find_rung(const Rung (&rungs)[Count], const std::string& engine) {
    for (const Rung& rung : rungs) {
        if (engine == rung.name) return &rung;
    }
    return nullptr;
}

// For --engine: `engines`, and then the rungs.
template <class Rung, size_t Count>
std::vector<std::string> with_rungs(std::vector<std::string> engines, const Rung (&rungs)[Count]) {
    for (const Rung& rung : rungs) engines.emplace_back(rung.name);
    return engines;
}

}  // namespace lab
