// Measured figures beside what is required of them.
#pragma once

#include "harness/suite.hpp"

namespace clmulti::bench {

/// A table with a line for each requirement whose two sides have run. Empty when there is none.
std::string summarise(const Target& target, const std::vector<Outcome>& all);

} // namespace clmulti::bench
