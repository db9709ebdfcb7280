#include "schedule/placement/loads.hpp"

namespace clmulti::detail {
namespace {

/// Native tasks are not timed.
constexpr double assumed_task_seconds = 1e-3;
/// A round of more different jobs than this evens out by itself, and is not remembered.
constexpr std::size_t most_jobs_in_a_round = 4096;
/// Enough to take a long chain off a slow device though the fast ones are full.
constexpr double weight_of_excess = 3;

} // namespace

double Job::seconds_on(DeviceIndex device) const {
    return kernel ? kernel->seconds_per_item[device] * static_cast<double>(work_items)
                  : assumed_task_seconds;
}

double Loads::expected_count(const Job& job) const {
    const auto found = expected_.find(job);
    return found == expected_.end() ? 0 : found->second.count;
}

DeviceIndex Loads::device_so_far(const Job& job) const {
    const auto found = round_.find(job);
    return found != round_.end() && expected_count(job) > 0 ? found->second.device : the_host;
}

double Loads::seconds_without(const Job& job, DeviceIndex device) const {
    const auto& [added, removed, still_to_come] = devices_[device];
    const auto found = expected_.find(job);
    if (found == expected_.end()) {
        return added - removed;
    }
    const double own = found->second.device == device ? found->second.count : 0;
    return added - removed + still_to_come - own * job.seconds_on(device);
}

double Loads::cost_of(const Job& job, DeviceIndex device) const {
    const double seconds = expected_count(job) * job.seconds_on(device);
    if (seconds == 0) {
        return job.seconds_on(device);
    }
    double average = 0;
    for (const auto& [added, removed, still_to_come] : devices_) {
        average += (added - removed + still_to_come) / static_cast<double>(devices_.size());
    }
    return seconds + weight_of_excess * std::max(seconds - average, 0.0);
}

double Loads::seconds_until(StepId step) const {
    const auto found = bookings_.find(step);
    return found == bookings_.end()
               ? 0
               : found->second.ends_at - devices_[found->second.device].removed;
}

void Loads::add(const Job& job, DeviceIndex device, StepId step) {
    Device& own = devices_[device];
    own.added += job.seconds_on(device);
    if (step == StepId::None) {
        return;
    }
    Booking& booking = bookings_[step];
    booking = {device, booking.seconds + job.seconds_on(device), own.added};
    peak_ = std::max(peak_, own.added - own.removed);
    if (const auto found = expected_.find(job);
        found != expected_.end() && found->second.count > 0) {
        // Its repeats are now expected where it went.
        Repeats& rest = found->second;
        devices_[rest.device].still_to_come -= rest.count * job.seconds_on(rest.device);
        rest = {device, rest.count - 1};
        own.still_to_come += rest.count * job.seconds_on(device);
    } else {
        expected_.clear();
    }
    if (round_.size() < most_jobs_in_a_round) {
        Repeats& seen = round_[job];
        seen = {device, seen.count + 1};
    }
}

void Loads::remove(StepId step) {
    if (const auto booking = bookings_.extract(step)) {
        devices_[booking.mapped().device].removed += booking.mapped().seconds;
    }
}

void Loads::end_round() {
    if (round_.empty()) {
        return;
    }
    last_peak_ = std::exchange(peak_, 0);
    expected_ = std::exchange(round_, {});
    if (expected_.size() == most_jobs_in_a_round) {
        expected_.clear();
    }
    std::ranges::for_each(devices_, [](Device& device) { device.still_to_come = 0; });
    for (const auto& [job, repeats] : expected_) {
        devices_[repeats.device].still_to_come += repeats.count * job.seconds_on(repeats.device);
    }
}

} // namespace clmulti::detail
