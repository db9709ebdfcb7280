#include "schedule/placement/loads.hpp"

namespace clmulti::detail {
namespace {

/// Native tasks are not timed.
constexpr double assumed_task_seconds = 1e-3;
/// A round of more different jobs than this evens out by itself, and is not remembered.
constexpr std::size_t most_jobs_in_a_round = 4096;

} // namespace

double Job::seconds_on(DeviceIndex device) const {
    return kernel ? kernel->seconds_per_item[device] * static_cast<double>(work_items)
                  : assumed_task_seconds;
}

double Job::least_seconds() const {
    return kernel ? std::ranges::min(kernel->seconds_per_item) * static_cast<double>(work_items)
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
    const auto& [added, removed, reserved] = devices_[device];
    const auto found = expected_.find(job);
    if (found == expected_.end()) {
        return added - removed;
    }
    const double own = found->second.device == device ? found->second.count : 0;
    return added - removed + reserved - own * job.seconds_on(device);
}

double Loads::seconds_for(const Job& job, DeviceIndex device) const {
    return std::max(expected_count(job), 1.0) * job.seconds_on(device);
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
        devices_[rest.device].reserved -= rest.count * job.seconds_on(rest.device);
        rest = {device, rest.count - 1};
        own.reserved += rest.count * job.seconds_on(device);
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

/// Gives each chain in turn to the device that would finish it first, unless its own would finish
/// by the deadline. Returns the time at which all have finished.
double Loads::deal(Chains& chains, double deadline) const {
    PerDevice<double> loads(devices_.size());
    for (auto& chain : chains) {
        const Job& job = chain.first;
        Repeats& own = chain.second;
        const auto finish_on = [&](DeviceIndex device) {
            return loads[device] + own.count * job.seconds_on(device);
        };
        if (!job.is_bound && finish_on(own.device) > deadline) {
            for (const DeviceIndex other : each_device(loads)) {
                if (finish_on(other) < finish_on(own.device) && !job.is_too_slow_on(other)) {
                    own.device = other;
                }
            }
        }
        loads[own.device] = finish_on(own.device);
    }
    return std::ranges::max(loads);
}

void Loads::end_round() {
    if (round_.empty()) {
        return;
    }
    last_peak_ = std::exchange(peak_, 0);
    expected_.clear();
    Chains chains(round_.size() < most_jobs_in_a_round ? round_.begin() : round_.end(),
                  round_.end());
    round_.clear();
    std::ranges::stable_sort(chains, std::greater(), [](const auto& chain) {
        const auto& [job, repeats] = chain;
        return std::pair(job.is_bound, repeats.count * job.least_seconds());
    });
    // A chain that moves takes its data along. So as many stay as lets the round end about as soon
    // as it would if all were free.
    Chains all_free = chains;
    const double deadline = deal(all_free, 0) * (1 + timing_noise);
    const bool is_soon_enough = deal(chains, deadline) <= deadline;
    std::ranges::for_each(devices_, [](Device& device) { device.reserved = 0; });
    for (const auto& [job, repeats] : is_soon_enough ? chains : all_free) {
        expected_.emplace(job, repeats);
        devices_[repeats.device].reserved += repeats.count * job.seconds_on(repeats.device);
    }
}

} // namespace clmulti::detail
