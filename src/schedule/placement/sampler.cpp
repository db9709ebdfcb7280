#include "schedule/placement/sampler.hpp"

#include <algorithm>
#include <numeric>

namespace clmulti::detail {
namespace {

/// A shorter sample would mostly show how soon a thread wakes, so it goes on into the next work.
constexpr double shortest_sample_seconds = 500e-6;
/// Steps in flight have done part of their work unseen. A sample of this many makes that part
/// small.
constexpr std::size_t steps_in_a_busy_sample = 512;

} // namespace

double Sample::total(double Device::*field) const {
    return std::transform_reduce(devices.begin(), devices.end(), 0.0, std::plus(),
                                 std::mem_fn(field));
}

void Sampler::count(const Step& step) {
    const auto add_host_work = [&](std::size_t calls, std::size_t driver_commands) {
        sample_.overhead_seconds +=
            static_cast<double>(calls) * seconds_per_call +
            static_cast<double>(driver_commands) * seconds_per_driver_command;
    };
    if (const Launches* launches = step.launches(); launches != nullptr && !step.failure) {
        for (const LaunchList::Kernel& each : launches->list.kernels) {
            // A graph that names its device has never been shown to placement.
            const std::shared_ptr<KernelRecord>& record = each.state->placement_record;
            if (!record) {
                continue;
            }
            auto kernel = std::ranges::find(sample_.kernels, record, &Sample::Kernel::record);
            if (kernel == sample_.kernels.end()) {
                kernel =
                    sample_.kernels.insert(kernel, {record, PerDevice<double>(clocks_.size())});
            }
            kernel->work_items[step.device] += static_cast<double>(each.work_items);
            kernel->launches += static_cast<double>(each.counts.launches);
        }
        add_host_work(launches->list.members.size(), launches->plan.size());
    } else if (const auto* moves = std::get_if<Moves>(step.work.get())) {
        if (step.lane != LaneIndex::None) {
            sample_.devices[step.device].moving_seconds +=
                seconds_to_move(moves->bytes) - seconds_to_move(1);
        }
        if (moves->between_devices) {
            sample_.overhead_seconds += seconds_to_move(moves->bytes);
            add_host_work(moves->moves.size(), 1);
        }
    }
}

void Sampler::start_clock(DeviceIndex device, double now) {
    Clock& clock = clocks_[device];
    if (clock.running_steps++ == 0) {
        clock.started_at = clock.counted_until = std::max(now, clock.counted_until);
    }
}

void Sampler::note_started(const Step& step, double now) {
    ++steps_in_flight_;
    if (step.unretired_needs == 0) {
        start_clock(step.device, now);
    }
}

void Sampler::note_unblocked(const Step& step) {
    if (clocks_[step.device].running_steps == 0) {
        note_unseen_start(step);
    }
    start_clock(step.device, last_end_.now);
}

/// A queue does its own waiting, so the step may have begun at any time since the last look.
void Sampler::note_unseen_start(const Step& step) {
    double& counted_until = clocks_[step.device].counted_until;
    const double earliest = std::max({last_end_.last_look, step.started_at, counted_until});
    counted_until = std::max(last_end_.now, earliest);
    sample_.devices[step.device].unseen_seconds += counted_until - earliest;
}

void Sampler::note_ended(const Step& step, const Sighting& sighting) {
    // Ends that are seen together belong to one sample.
    if (sighting.now > last_end_.now &&
        sample_.steps >= std::max(steps_in_a_busy_sample, steps_in_flight_)) {
        finish_sample();
    }
    last_end_ = sighting;
    --steps_in_flight_;
    ++sample_.steps;

    Clock& clock = clocks_[step.device];
    if (clock.running_steps == 0) {
        note_unseen_start(step);
        return;
    }
    Sample::Device& device = sample_.devices[step.device];
    const double now = std::max(sighting.now, clock.counted_until);
    device.busy_seconds += now - std::exchange(clock.counted_until, now);
    clock.unwatched_seconds = now - std::max(sighting.last_look, clock.started_at);
    // Seeing an end late does no harm while the device has more to do.
    if (step.unretired_needs == 0 && --clock.running_steps == 0) {
        device.unwatched_seconds += std::exchange(clock.unwatched_seconds, 0);
    }
}

void Sampler::note_idle() {
    // Starting idle devices and seeing them end takes about one hand-over.
    sample_.overhead_seconds += seconds_to_move(1);
    if (sample_.kernels.empty() ||
        sample_.total(&Sample::Device::busy_seconds) >= shortest_sample_seconds) {
        finish_sample();
    }
}

void Sampler::finish_sample() {
    for (const DeviceIndex device : each_device(clocks_)) {
        sample_.devices[device].unwatched_seconds +=
            std::exchange(clocks_[device].unwatched_seconds, 0);
    }
    on_sample_(sample_);
    sample_ = {PerDevice<Sample::Device>(clocks_.size())};
}

} // namespace clmulti::detail
