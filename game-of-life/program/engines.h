// The ways to advance a board. None of them opens a file or prints.
#pragma once

#include <memory>
#include <optional>

#include "../ladder/rungs.h"
#include "board.h"
#include "common/run/simulation.h"

namespace life {

using Simulation = lab::Simulation<Board>;

std::unique_ptr<Simulation> make_serial(const Board& board);

// Without a grid, one that covers the board. Without a block, blockDimSize.
std::unique_ptr<Simulation> make_course(const Board& board, std::optional<Extent> grid,
                                        std::optional<int> block);

std::unique_ptr<Simulation> make_rung(const ladder::Rung& rung, const Board& board);

// Which tuned kernel runs, and the height of its tiles or bands.
struct Plan {
    bool tiled;
    int rows;
    int groups = 1;        // across a tile
    int generations = 32;  // the most in one launch
};

// Without a plan, the one that suits the board and the card.
std::unique_ptr<Simulation> make_tuned(const Board& board, std::optional<Plan> plan = std::nullopt);

}  // namespace life
