// Results as tables of text.
#pragma once

#include "report/results.hpp"

namespace clmulti::bench {

/// A line for each requirement and workload whose two sides have run. Empty without any.
std::string requirements_table(const Results& results);

/// The same for the requirements on geometric means.
std::string means_table(const Results& results);

/// A line for each workload, with the library beside its best rivals.
std::string overview_table(const Results& results);

} // namespace clmulti::bench
