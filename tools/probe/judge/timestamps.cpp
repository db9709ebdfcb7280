#include "probe/judge/timestamps.hpp"

#include <algorithm>

namespace clmulti::probe {
namespace {

/// Equal kernels differ by less than this factor even on a busy machine.
constexpr double widest_duration_ratio = 100;

double ticks(std::uint64_t from, std::uint64_t to) { return static_cast<double>(to - from); }

bool makes_sense(const std::vector<Stamp>& stamps) {
    std::vector<double> durations;
    for (const Stamp& stamp : stamps) {
        if (stamp.end <= stamp.start) {
            return false;
        }
        durations.push_back(ticks(stamp.start, stamp.end));
    }
    return !durations.empty() &&
           std::ranges::max(durations) <= widest_duration_ratio * std::ranges::min(durations);
}

Witness witness_of(ProfiledRun run) {
    std::ranges::sort(run.stamps, {}, &Stamp::start);
    const std::uint64_t origin = run.stamps.front().start;
    std::uint64_t covered = origin;
    double summed = 0;
    double busy = 0;
    for (const Stamp& stamp : run.stamps) {
        summed += ticks(stamp.start, stamp.end);
        busy += ticks(std::max(stamp.start, covered), std::max(stamp.end, covered));
        covered = std::max(covered, stamp.end);
    }

    Witness witness;
    if (ticks(origin, covered) > widest_duration_ratio * busy) {
        return witness; // Each queue has a clock of its own.
    }
    witness.timestamps_at_once = summed / busy;
    double ms_per_tick = 1e-6;
    const double share_of_wall = ticks(origin, covered) * ms_per_tick / run.wall_ms;
    if (share_of_wall < 0.2 || share_of_wall > 1.2) {
        ms_per_tick /= share_of_wall;
        witness.clock_note = "The device's clock does not match the host's, so its times are "
                             "scaled to the wall time.";
    }
    for (const Stamp& stamp : run.stamps) {
        witness.timeline.push_back({stamp.queue, ticks(origin, stamp.start) * ms_per_tick,
                                    ticks(origin, stamp.end) * ms_per_tick});
    }
    return witness;
}

} // namespace

Witness read_timestamps(const std::vector<ProfiledRun>& runs) {
    Witness best;
    for (const ProfiledRun& run : runs) {
        Witness witness = makes_sense(run.stamps) ? witness_of(run) : Witness{};
        if (witness.timestamps_at_once > best.timestamps_at_once) {
            best = std::move(witness);
        }
    }
    if (!best.timestamps_at_once) {
        best.clock_note = "The device's timestamps make no sense, and were not used.";
    }
    return best;
}

} // namespace clmulti::probe
