// The KERNEL argument: the name of an effect, or the path of a table of weights.
#pragma once

#include <string>

#include "frames.h"

namespace video {

bool is_named_effect(const std::string& word);

// Throws a UsageError unless `word` is a name, or there is such a file.
void require_known_effect(const std::string& word);

Effect load_effect(const std::string& word);

}  // namespace video
