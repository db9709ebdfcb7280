#include "schedule/placement/confinement.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

// What the host spends on choosing a launch's device, and on a driver launch.
constexpr double seconds_to_place = 1e-6;
constexpr double driver_launch_seconds = 6e-6;

/// Confinement is worth a try when the host's work and the moves take this share of a period.
constexpr double suspect_overhead = 0.25;
/// Above this share, the host's work leaves another device too little to gain.
constexpr double binding_overhead = 0.5;

constexpr std::size_t fewest_steps_in_a_busy_period = 512;
/// Data is still on its way in the first periods after a change.
constexpr std::uint64_t periods_to_settle = 3;
/// Moves that even out the loads die down in fewer periods than this.
constexpr unsigned periods_of_lasting_moves = 4;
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

bool other_was_faster(const Arrangement& now) {
    return now.other_cost > 0 && now.other_cost < 0.9 * now.cost;
}

/// Changes to the other arrangement if it was faster, or is due a try. Tries that follow each other
/// closely make the next one wait longer.
bool try_other(Arrangement& now, std::optional<DeviceIndex> confined_to) {
    const bool is_known = now.cost > 0 && now.other_cost > 0;
    Arrangement next{.confined_to = confined_to,
                     .other_cost = now.cost,
                     .periods = 0,
                     .patience = now.patience,
                     .least_stay = now.least_stay};
    std::uint64_t stay = periods_to_settle;
    if (!is_known) {
        stay = now.least_stay;
        next.least_stay = now.periods < 2 * stay ? 2 * stay : std::max(stay / 2, periods_to_settle);
    } else if (!other_was_faster(now)) {
        stay = now.patience;
        next.patience *= 8;
    }
    if (now.periods < stay) {
        return false;
    }
    now = next;
    return true;
}

} // namespace

void Confinement::count(const Step& step) {
    ++period_.steps;
    if (const auto* moves = std::get_if<Moves>(&step.work->what); moves && moves->between_devices) {
        period_.moving_seconds += CostModel::seconds_to_move(moves->bytes);
    }
    const Launches* launches = step.launches();
    if (launches == nullptr || step.failure) {
        return;
    }
    const double placing =
        launches->are_placed ? static_cast<double>(launches->count) * seconds_to_place : 0;
    period_.placing_seconds += placing;
    period_.host_seconds +=
        placing + static_cast<double>(launches->driver_launches()) * driver_launch_seconds;
    period_.launches_by_device.resize(devices_.size());
    period_.launches_by_device[step.device] += launches->count;
    if (!launches->are_placed) {
        period_.named = period_.named.value_or(step.device) == step.device ? step.device : the_host;
    }
    auto work = std::ranges::find(period_.kernels, launches->kernel, &KernelWork::kernel);
    if (work == period_.kernels.end()) {
        work = period_.kernels.insert(work, {launches->kernel});
    }
    work->launches += launches->count;
    work->is_placed |= launches->are_placed;
    work->work_items += launches->work_items;
}

void Confinement::note_ended(const Step& step, const Sighting& sighting) {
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

/// Of the devices that are built to be fast, the one that other launches are bound to, or else the
/// one that has the most to do already.
DeviceIndex Confinement::meeting_point() const {
    const double fastest = fastest_nominal_speed(devices_);
    const auto pull = [&](DeviceIndex device) {
        return std::pair(period_.named == device, period_.launches_by_device[device]);
    };
    std::optional<DeviceIndex> best;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const DeviceIndex device = device_at(d);
        if (2 * devices_[device].nominal_speed >= fastest &&
            (!best || pull(device) > pull(*best))) {
            best = device;
        }
    }
    return best.value_or(device_at(0));
}

void Confinement::conclude() {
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

void Confinement::judge(double length, bool is_exact) {
    const DeviceIndex device = meeting_point();
    const bool is_host_bound = period_.host_seconds > length * binding_overhead;
    const bool used_several =
        std::ranges::count(period_.launches_by_device, 0) + 1 < std::ssize(devices_);
    const bool is_host_heavy =
        used_several ? period_.host_seconds > length * suspect_overhead : is_host_bound;
    const bool has_heavy_moves =
        period_.moving_seconds > 0 &&
        period_.host_seconds + period_.moving_seconds > length * suspect_overhead;
    double expected = 0;
    for (const KernelWork& work : period_.kernels) {
        expected += costs_.seconds_on(*work.kernel, work.work_items, device);
    }
    std::erase_if(period_.kernels, [](const KernelWork& work) { return !work.is_placed; });
    for (const KernelWork& work : period_.kernels) {
        Arrangement& now = work.kernel->arrangement;
        const bool was_confined = now.confined_to.has_value();
        ++now.periods;
        if (is_exact && (was_confined || used_several)) {
            // Placing mostly comes before the first step starts.
            const double seconds = length + (was_confined ? 0 : period_.placing_seconds);
            // As in the cost model, the kernels of one period are all scaled by the same error.
            add_sample(now, costs_.seconds_on(*work.kernel, 1, device) * seconds / expected);
        }
        now.periods_with_moves = has_heavy_moves ? now.periods_with_moves + 1 : 0;
        if (!was_confined &&
            (is_host_heavy || now.periods_with_moves >= periods_of_lasting_moves)) {
            try_other(now, device);
        } else if (was_confined && is_exact && (!is_host_bound || other_was_faster(now)) &&
                   try_other(now, std::nullopt)) {
            CostModel::start_again(*work.kernel, device, now.other_cost);
        }
        now.is_host_bound = is_host_bound;
        if (now.confined_to && (!was_confined || is_host_bound)) {
            now.most_items =
                std::max(now.most_items, size_margin * (work.work_items / work.launches));
        }
    }
    unite(device);
}

/// Kernels that work together must not be confined to different devices, nor away from the
/// launches that they exchange data with.
void Confinement::unite(DeviceIndex device) {
    std::optional<DeviceIndex> agreed = period_.moving_seconds > 0 && period_.named == device
                                            ? std::optional(device)
                                            : std::nullopt;
    for (const KernelWork& work : period_.kernels) {
        if (const std::optional<DeviceIndex> own = work.kernel->arrangement.confined_to) {
            agreed = !agreed || agreed == own ? own : device;
        }
    }
    for (const KernelWork& work : period_.kernels) {
        Arrangement& now = work.kernel->arrangement;
        now.confined_to = now.confined_to ? agreed : std::nullopt;
    }
}

} // namespace clmulti::detail
