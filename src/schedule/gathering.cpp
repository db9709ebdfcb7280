#include "schedule/gathering.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

// What the host spends on choosing a launch's device, and on a driver launch.
constexpr double placing_seconds = 1e-6;
constexpr double driver_launch_seconds = 6e-6;

/// Gathering is worth a try when the host's work and the moves take this share of a period.
constexpr double suspect_overhead = 0.25;
/// Above this share, the host's work leaves another device too little to gain.
constexpr double binding_overhead = 0.5;

constexpr std::size_t fewest_steps_in_a_busy_period = 512;
/// Data is still on its way in the first periods after a change.
constexpr unsigned periods_to_settle = 3;
/// A launch this much larger than those that were timed is placed by itself.
constexpr std::size_t size_margin = 16;

void add_sample(Arrangement& now, double seconds_per_item) {
    const double last = std::exchange(now.last_sample, seconds_per_item);
    now.cost = last > 0 ? std::min(last, seconds_per_item) : seconds_per_item;
    const bool work_has_changed =
        now.cost > 2 * now.settled_cost || 2 * now.cost < now.settled_cost;
    if (now.periods > periods_to_settle && now.settled_cost > 0 && work_has_changed) {
        now.other_cost = 0;
    }
    if (now.periods <= periods_to_settle || work_has_changed) {
        now.settled_cost = now.cost;
    }
}

/// Changes to the other arrangement, unless that is known to be no faster and is not due a try.
void try_other(Arrangement& now, std::optional<DeviceIndex> gathered_on) {
    const bool is_no_faster = now.cost > 0 && now.other_cost > 0.9 * now.cost;
    if (now.periods < (is_no_faster ? now.patience : periods_to_settle)) {
        return;
    }
    now = {.gathered_on = gathered_on,
           .other_cost = now.cost,
           .periods = 0,
           .patience = now.patience * (is_no_faster ? 8 : 1)};
}

} // namespace

void Gathering::count(const Step& step) {
    ++period_.steps;
    if (const auto* moves = std::get_if<Moves>(&step.work->what); moves && moves->between_devices) {
        period_.moving_seconds += CostModel::seconds_to_move(moves->bytes);
    }
    const Launches* launches = step.launches();
    if (launches == nullptr || step.failure) {
        return;
    }
    period_.host_seconds +=
        static_cast<double>(launches->count) * placing_seconds +
        static_cast<double>(launches->driver_launches()) * driver_launch_seconds;
    period_.launches_by_device.resize(devices_.size());
    period_.launches_by_device[step.device] += launches->count;
    auto work = std::ranges::find(period_.kernels, launches->kernel, &KernelWork::kernel);
    if (work == period_.kernels.end()) {
        work = period_.kernels.insert(work, {launches->kernel});
    }
    work->launches += launches->count;
    work->work_items += launches->work_items;
}

void Gathering::note_ended(const Step& step, const Sighting& sighting) {
    if (sighting.now > latest_.now) {
        // Ends are seen in clumps, so a period must be long beside what is still in flight.
        if (period_.steps >= std::max(fewest_steps_in_a_busy_period, live_steps_)) {
            conclude();
        }
        latest_ = sighting;
    }
    latest_.last_look = std::max(latest_.last_look, sighting.last_look);
    count(step);
    if (--live_steps_ == 0) {
        conclude();
    }
}

/// Of the devices that are built to be fast, the one that has the most to do already.
DeviceIndex Gathering::meeting_point() const {
    const double fastest =
        std::ranges::max_element(devices_, {}, &DeviceTraits::nominal_speed)->nominal_speed;
    std::optional<DeviceIndex> best;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const DeviceIndex device = device_at(d);
        if (2 * devices_[device].nominal_speed >= fastest &&
            (!best || period_.launches_by_device[device] > period_.launches_by_device[*best])) {
            best = device;
        }
    }
    return best.value_or(device_at(0));
}

void Gathering::conclude() {
    const double length = latest_.now - period_.began;
    if (period_.began > 0 && length > 0 && !period_.kernels.empty()) {
        // If nobody was looking, the work may have ended much sooner.
        judge(length, latest_.now - latest_.last_look < length / 4);
    }
    period_.kernels.clear();
    period_.launches_by_device.clear();
    period_ = {.began = live_steps_ > 0 ? latest_.now : 0,
               .kernels = std::move(period_.kernels),
               .launches_by_device = std::move(period_.launches_by_device)};
}

void Gathering::judge(double length, bool is_exact) {
    const DeviceIndex device = meeting_point();
    const bool is_host_bound = period_.host_seconds > length * binding_overhead;
    const bool used_several =
        std::ranges::count(period_.launches_by_device, 0) + 1 < std::ssize(devices_);
    const bool is_suspect =
        used_several ? period_.host_seconds + period_.moving_seconds > length * suspect_overhead
                     : is_host_bound;
    double expected = 0;
    for (const KernelWork& work : period_.kernels) {
        expected += costs_.seconds_on(*work.kernel, work.work_items, device);
    }
    for (const KernelWork& work : period_.kernels) {
        Arrangement& now = work.kernel->arrangement;
        ++now.periods;
        // As in the cost model, the kernels of one period are all scaled by the same error.
        if (is_exact && (now.gathered_on || used_several)) {
            add_sample(now, costs_.seconds_on(*work.kernel, 1, device) * length / expected);
        }
        if (!now.gathered_on && is_suspect) {
            try_other(now, device);
        } else if (now.gathered_on && is_exact && !is_host_bound) {
            try_other(now, std::nullopt);
            if (!now.gathered_on) {
                CostModel::start_again(*work.kernel, device, now.other_cost);
            }
        }
    }
    unite(device);
}

/// Kernels that work together must not be gathered on different devices.
void Gathering::unite(DeviceIndex device) {
    std::optional<DeviceIndex> agreed;
    for (const KernelWork& work : period_.kernels) {
        if (const std::optional<DeviceIndex> own = work.kernel->arrangement.gathered_on) {
            agreed = !agreed || agreed == own ? own : device;
        }
    }
    for (const KernelWork& work : period_.kernels) {
        Arrangement& now = work.kernel->arrangement;
        if (now.gathered_on) {
            now.gathered_on = agreed;
            now.most_items =
                std::max(now.most_items, size_margin * (work.work_items / work.launches));
        }
    }
}

} // namespace clmulti::detail
