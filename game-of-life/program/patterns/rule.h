// The rule that a pattern file names.
#pragma once

#include <optional>
#include <string>

#include "../board.h"
#include "scanner.h"

namespace life {

// Refuses all but B3/S23, in its many spellings, on a plane. Returns the plane's size if it is bounded.
std::optional<Extent> require_life_rule(const std::string& rule, const Scanner& where);

}  // namespace life
