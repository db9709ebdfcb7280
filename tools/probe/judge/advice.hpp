// What follows from the measurements.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

/// Null when that variant was not measured.
const Factor* find_factor(const std::vector<Factor>& factors, Variant variant);

/// Fills in the findings and the advice. Each piece of advice quotes the gain that was measured.
void draw_conclusions(Report& report);

} // namespace clmulti::probe
