// Whether waiting for an event also waits for unrelated kernels on other queues.
#pragma once

#include "probe/measure/spinner.hpp"
#include "probe/report/report.hpp"

namespace clmulti::probe {

/// Takes about 0.3 s.
EventWaits measure_event_waits(Spinner& spinner);

} // namespace clmulti::probe
