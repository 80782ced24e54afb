// The figures as text.
#pragma once

#include <string>

#include "experiment.h"

namespace matmul {

// The lines of a single run, down to the verdict of `verify`.
std::string printout(const Arguments& arguments, int n, const Figures& figures);

// The lines of --table, in Markdown.
std::string table_head(const Arguments& arguments);
std::string table_row(int n, int tile, const Figures& figures);

}  // namespace matmul
