// The chart of whole programs.
#pragma once

#include "report/results.hpp"

namespace clmulti::bench {

/// An SVG of each program's speed over one raw queue, small and large, with a CUDA graph's beside
/// it. Throws std::invalid_argument if the results hold no whole program.
std::string draw_chart(const Results& results);

} // namespace clmulti::bench
