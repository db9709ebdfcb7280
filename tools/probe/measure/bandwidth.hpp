// How fast a kernel reads and writes memory, which shows where the driver has put that memory.
#pragma once

#include "probe/measure/spinner.hpp"
#include "probe/report/report.hpp"

namespace clmulti::probe {

/// In the spinner's context, which `one_context` says is shared with other devices.
Bandwidth measure_bandwidth(const Spinner& spinner, const DeviceInfo& device, bool one_context);

} // namespace clmulti::probe
