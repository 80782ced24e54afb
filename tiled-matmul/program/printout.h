// The figures as text.
#pragma once

#include <string>

#include "experiment.h"

namespace matmul {

// The lines of a single run, down to the verdict of `verify`.
std::string report(const Job& job, int n, const Figures& figures);

// The lines of --table, in Markdown.
std::string table_head(const Job& job);
std::string table_row(int n, int tile, const Figures& figures);

}  // namespace matmul
