#include "schedule/placement/placement.hpp"

#include "schedule/data/residency.hpp"

#include <cmath>
#include <limits>

namespace clmulti::detail {
namespace {

/// Estimates are noisy, so data moves only for a gain beyond this share of the launch's time.
constexpr double doubt = 0.25;
/// When an unfinished input will exist is less sure still, and its wait holds up a lane. So a chain
/// changes device only for a gain beyond this share of that time.
constexpr double doubt_of_wait = 0.1;
/// Nor does data move to even out loads that differ by less than this share of a burst of work.
constexpr double tolerated_imbalance = 0.03;
/// Bringing a launch to where its kernel is confined is worth a move of about 1 MiB.
constexpr double worth_of_confining = 300e-6;
/// Native tasks are not timed.
constexpr double assumed_task_seconds = 1e-3;

bool has_room(const DeviceTraits& device, const Command& command) {
    std::size_t bound = 0;
    for (const Access& access : command.accesses) {
        bound += access.buffer->bytes + storage_alignment;
    }
    if (bound <= std::min(device.capacity_bytes, device.max_allocation_bytes)) {
        return true;
    }
    return fit_on(device, demands_of(command.access_span(), false));
}

double noise_margin_of(const Command& command) {
    const auto* launch = std::get_if<Launch>(&command.action);
    return launch != nullptr ? launch->kernel->noise_margin() : 0;
}

std::size_t bytes_to_fetch(std::span<const Access> accesses, DeviceIndex device) {
    std::size_t missing = 0;
    for (const Access& access : accesses) {
        if (access.mode != Mode::Overwrite) {
            missing += bytes_missing(*access.buffer, access.range, device);
        }
    }
    return missing;
}

} // namespace

PerDevice<double> Placement::durations(const Command& command) const {
    const auto* launch = std::get_if<Launch>(&command.action);
    if (launch != nullptr) {
        return costs_.seconds(*launch->kernel, launch->work_items());
    }
    const double fastest = fastest_nominal_speed(devices_);
    PerDevice<double> all;
    for (const DeviceTraits& device : devices_) {
        all.push_back(assumed_task_seconds * fastest / device.nominal_speed);
    }
    return all;
}

double Placement::seconds_until_inputs_exist(const Command& command) const {
    double seconds = 0;
    for (const Access& access : command.accesses) {
        for (const auto& replica : access.buffer->replicas) {
            if (access.mode == Mode::Overwrite || !replica->extent.contains(access.range)) {
                continue;
            }
            replica->hazards.for_each_to_read(access.range, [&](const Uses& uses) {
                const Step* writer = window_.find(uses.writer);
                if (writer != nullptr && writer->expected_seconds > 0) {
                    seconds =
                        std::max(seconds, writer->expected_total - loads_[writer->device].retired);
                }
            });
        }
    }
    return seconds;
}

bool Placement::continues_run(const Command& command) const {
    return std::ranges::any_of(command.accesses, [&](const Access& access) {
        return access.buffer->id == last_written_ && access.range.overlaps(last_range_);
    });
}

Residence* Placement::residence_to_follow(const Command& command) {
    Residence* input = nullptr;
    for (const Access& access : command.accesses) {
        const auto found = access.buffer->residences.find(access.range.begin);
        if (found == access.buffer->residences.end()) {
            continue;
        }
        if (access.mode != Mode::Read) {
            return &found->second;
        }
        if (input == nullptr && !found->second.followed) {
            input = &found->second;
        }
    }
    return input;
}

double Placement::seconds_until_done(const Command& command, DeviceIndex device, double own_seconds,
                                     double ready) const {
    if (!std::isfinite(own_seconds)) {
        return own_seconds;
    }
    const std::size_t missing = bytes_to_fetch(command.access_span(), device);
    // The rest of a run follows its first launch, and is likely to be as long as the last run.
    const double launches = continues_run(command) ? 1 : static_cast<double>(run_length_);
    const double moving = missing > 0 ? CostModel::seconds_to_move(missing) + own_seconds * doubt +
                                            ready * doubt_of_wait +
                                            std::max(peak_load_, last_peak_load_) *
                                                (tolerated_imbalance + noise_margin_of(command))
                                      : 0;
    return std::max(loads_[device].planned - loads_[device].retired, ready) + moving +
           own_seconds * launches;
}

DeviceIndex Placement::confined_or_with_data(DeviceIndex confined_to, double seconds,
                                             std::span<const Access> accesses) const {
    const auto cost_on = [&](DeviceIndex device) {
        return seconds * devices_[confined_to].nominal_speed / devices_[device].nominal_speed +
               CostModel::seconds_to_move(bytes_to_fetch(accesses, device));
    };
    std::pair best(cost_on(confined_to) - worth_of_confining, confined_to);
    for (std::size_t d = 0; d < devices_.size() && best.first > 0; ++d) {
        best = std::min(best, {cost_on(device_at(d)), device_at(d)});
    }
    return best.second;
}

DeviceIndex Placement::choose(const Command& command) const {
    for (const Access& access : command.accesses) {
        if (access.buffer->anchor != nullptr) {
            return access.buffer->anchor->device();
        }
    }
    if (const Residence* residence = repeatable_ ? residence_to_follow(command) : nullptr;
        residence != nullptr && has_room(devices_[residence->device], command)) {
        return residence->device;
    }
    const auto* launch = std::get_if<Launch>(&command.action);
    if (const auto confined =
            launch ? launch->kernel->confined_to(launch->work_items()) : std::nullopt) {
        const DeviceIndex device = confined_or_with_data(
            *confined, costs_.seconds_on(*launch->kernel, launch->work_items(), *confined),
            command.access_span());
        if (has_room(devices_[device], command)) {
            return device;
        }
    }
    if (const auto planned = launch != nullptr ? rebalancer_.device_for(command) : std::nullopt;
        planned && has_room(devices_[*planned], command)) {
        return *planned;
    }
    const PerDevice<double> seconds = durations(command);
    const double ready = repeatable_ ? 0 : seconds_until_inputs_exist(command);
    std::optional<std::pair<double, DeviceIndex>> best;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const DeviceIndex device = device_at(d);
        if (!has_room(devices_[device], command)) {
            continue;
        }
        const double finish = repeatable_
                                  ? seconds[device] + loads_[device].planned
                                  : seconds_until_done(command, device, seconds[device], ready);
        if (!best || finish < best->first) {
            best = {finish, device};
        }
    }
    return best ? best->second : device_at(0);
}

void Placement::note_planned(const Command& command, Step& step) {
    const auto* launch = std::get_if<Launch>(&command.action);
    const double seconds =
        launch != nullptr ? costs_.seconds_on(*launch->kernel, launch->work_items(), step.device)
                          : durations(command)[step.device];
    if (busy_steps_ == 0) {
        last_peak_load_ = std::exchange(peak_load_, 0);
    }
    busy_steps_ += step.expected_seconds > 0 ? 0 : 1;
    loads_[step.device].planned += seconds;
    peak_load_ = std::max(peak_load_, loads_[step.device].planned - loads_[step.device].retired);
    step.expected_seconds += seconds;
    step.expected_total = loads_[step.device].planned;
    if (!repeatable_) {
        rebalancer_.note_planned(command, step.device);
        run_length_ = continues_run(command) ? run_length_ + 1 : 1;
        for (const Access& access : command.accesses) {
            if (access.mode != Mode::Read) {
                last_written_ = access.buffer->id;
                last_range_ = access.range;
            }
        }
        return;
    }
    if (Residence* residence = residence_to_follow(command)) {
        residence->followed = true;
    }
    for (const Access& access : command.accesses) {
        if (access.mode != Mode::Read) {
            access.buffer->residences[access.range.begin] = {step.device};
        }
    }
}

void Placement::note_retired(const Step& step) {
    if (step.expected_seconds > 0) {
        loads_[step.device].retired += step.expected_seconds;
        if (--busy_steps_ == 0) {
            rebalancer_.end_burst();
        }
    }
}

} // namespace clmulti::detail
