// The environment variables that change what drivers do.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

using Variables = std::map<std::string, std::string>;

/// Those that belong in a bug report.
Variables variables_that_matter(Variables all);

/// A change of one variable that may let this device overlap more, for a child to try.
std::optional<Trial> trial_for(const DeviceReport& device, const Variables& variables);

} // namespace clmulti::probe
