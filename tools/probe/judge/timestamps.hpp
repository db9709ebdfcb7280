// What a device's own timestamps show, however its clock is set.
#pragma once

#include "probe/report/report.hpp"

namespace clmulti::probe {

/// One kernel's start and end, in the device's ticks. Its other stamps may come from the host's
/// clock, and are not used.
struct Stamp {
    std::size_t queue = 0;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
};

/// Equal kernels on profiling queues, and the host's time for them all.
struct ProfiledRun {
    std::vector<Stamp> stamps;
    double wall_ms = 0;
};

/// The witness of the run that overlapped most, without its handshake. Overlap is a ratio of
/// differences, so neither the offset nor the rate of the clock changes it.
Witness read_timestamps(const std::vector<ProfiledRun>& runs);

} // namespace clmulti::probe
