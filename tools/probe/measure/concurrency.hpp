// Whether one device runs kernels at once, what changes that, and what a launch costs.
#pragma once

#include "probe/measure/spinner.hpp"
#include "probe/report/report.hpp"

namespace clmulti::probe {

Concurrency measure_concurrency(Spinner& spinner, const DeviceInfo& device);

std::vector<Factor> measure_factors(Spinner& spinner, const DeviceInfo& device, Verdict verdict);

LaunchCost measure_launch_cost(Spinner& spinner);

} // namespace clmulti::probe
