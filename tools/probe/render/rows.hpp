// One device's measurements as the rows of a table, for its report and for comparisons.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

struct Measurement {
    /// These two are the same for every device, so that rows can be matched.
    std::string group;
    std::string label;
    std::string value;
    std::string note{};
};

/// False when the measurement failed, so that only a reason is there.
bool was_measured(const Concurrency& concurrency);

std::vector<Measurement> measurements_of(const DeviceReport& device);

/// The report's environment on one line.
std::string environment_text(const Report& report);

} // namespace clmulti::probe
