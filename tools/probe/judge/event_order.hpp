// From waiting times to whether a driver's events wait for unrelated work.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

/// A time from each round, for the long kernel alone and for each way of waiting in EventWaits.
struct WaitSamples {
    std::vector<double> alone_ms;
    std::vector<double> finish_ms;
    std::vector<double> event_ms;
    std::vector<double> marker_ms;
    std::vector<double> dependent_ms;
};

EventWaits judge_event_waits(const WaitSamples& samples);

/// Whether most such waits lasted for much of the long kernel.
bool is_held_up(const Spread& wait_ms, const EventWaits& waits);

} // namespace clmulti::probe
