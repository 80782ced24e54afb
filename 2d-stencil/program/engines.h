// The ways to advance a plate. None of them opens a file or prints.
//
// An engine takes over the plate that it starts from, and holds its second array only while it advances.
// So there are never more than two copies, even where the device's memory is the host's.
#pragma once

#include <memory>
#include <optional>

#include "../ladder/rungs.h"
#include "../tuned/plan.h"
#include "common/run/simulation.h"
#include "plate.h"

namespace stencil {

using Simulation = lab::Simulation<Plate>;

std::unique_ptr<Simulation> make_serial(Plate plate);

// Without a grid, one that covers the plate. Without a block, blockDimSize.
std::unique_ptr<Simulation> make_course(Plate plate, std::optional<Extent> grid, std::optional<int> block);

// Throws if the course's functions, which count cells in an int, cannot take this size.
void require_course_size(Extent size);

std::unique_ptr<Simulation> make_rung(const ladder::Rung& rung, const Plate& plate);

// Tests may force a pass, which is then repeated as often as it goes.
std::unique_ptr<Simulation> make_tuned(const Plate& plate, std::optional<Pass> forced = {});

}  // namespace stencil
