#include "schedule/placement/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace clmulti::detail {
namespace {

/// A first run often includes compiling, so a speed is trusted from the second.
constexpr unsigned trusted_samples = 2;
/// A kernel that has never run is taken to be long, so that equal devices share it at once.
constexpr double unknown_seconds_per_item = 1e-6;
/// A device this much slower than the best can add too little to risk waiting for it.
constexpr double most_slowdown_measured = 16;
constexpr double most_slowdown_guessed = 8;
constexpr double least_gain_from_new_shares = 1.04;
/// A larger difference between two samples is a disturbance or a change, rather than noise.
constexpr double largest_scatter = 0.3;
/// A device that is never idle is timed over this many steps.
constexpr std::size_t steps_per_sample = 512;

bool is_measured(const KernelState& kernel) {
    return std::ranges::any_of(kernel.speeds, [](const auto& speed) { return speed.samples > 0; });
}

std::optional<DeviceIndex> only_finite(const PerDevice<double>& seconds) {
    const auto is_finite = [](double each) { return std::isfinite(each); };
    const auto first = std::ranges::find_if(seconds, is_finite);
    return std::ranges::count_if(seconds, is_finite) == 1
               ? std::optional(device_at(static_cast<std::size_t>(first - seconds.begin())))
               : std::nullopt;
}

} // namespace

double CostModel::seconds_to_move(std::size_t bytes) {
    constexpr double latency = 30e-6;
    constexpr double bytes_per_second = 4e9;
    return bytes == 0 ? 0 : latency + static_cast<double>(bytes) / bytes_per_second;
}

void CostModel::start_again(KernelState& kernel, DeviceIndex device, double seconds_per_item) {
    std::ranges::fill(kernel.speeds, MeasuredSpeed{});
    kernel.speeds[device] = {seconds_per_item, seconds_per_item, trusted_samples};
    kernel.only_contender.reset();
}

double CostModel::seconds_per_item(const KernelState& kernel, DeviceIndex device) const {
    if (kernel.speeds[device].samples >= trusted_samples) {
        return kernel.speeds[device].seconds_per_item;
    }
    // Scale from the device with the best evidence, and among those from the most efficient.
    std::pair<unsigned, double> best{0, 0};
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const MeasuredSpeed& speed = kernel.speeds[device_at(d)];
        const double nominal = devices_[device_at(d)].nominal_speed;
        best = std::max(best, {std::min(speed.samples, trusted_samples),
                               speed.samples > 0 ? 1 / (speed.seconds_per_item * nominal) : 0});
    }
    const double nominal = devices_[device].nominal_speed;
    if (best.first == 0) {
        const double fastest = fastest_nominal_speed(devices_);
        return unknown_seconds_per_item * fastest / nominal;
    }
    return 1 / (best.second * nominal);
}

double CostModel::seconds_on(const KernelState& kernel, std::size_t work_items,
                             DeviceIndex device) const {
    return seconds_per_item(kernel, device) * static_cast<double>(work_items);
}

PerDevice<double> CostModel::seconds(const KernelState& kernel, std::size_t work_items) const {
    PerDevice<double> all;
    all.reserve(devices_.size());
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        all.push_back(seconds_on(kernel, work_items, device_at(d)));
    }
    const double limit = std::ranges::min(all) *
                         (is_measured(kernel) ? most_slowdown_measured : most_slowdown_guessed);
    std::ranges::replace_if(
        all, [&](double each) { return each > limit; }, std::numeric_limits<double>::infinity());
    return all;
}

const PerDevice<double>& CostModel::shares(KernelState& kernel) const {
    const PerDevice<double> alone = seconds(kernel, 1);
    double total_rate = 0;
    double with_old_shares = kernel.shares.empty() ? std::numeric_limits<double>::infinity() : 0;
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const DeviceIndex device = device_at(d);
        total_rate += 1 / alone[device];
        if (!kernel.shares.empty() && kernel.shares[device] > 0) {
            with_old_shares = std::max(with_old_shares, kernel.shares[device] * alone[device]);
        }
    }
    if (with_old_shares * total_rate > least_gain_from_new_shares + kernel.noise_margin()) {
        kernel.shares.clear();
        for (const double each : alone) {
            kernel.shares.push_back(1 / (each * total_rate));
        }
    }
    return kernel.shares;
}

void CostModel::Period::advance(const Sighting& sighting) {
    const double now = std::max(sighting.now, counted_until);
    busy_seconds += unblocked_steps > 0 ? now - counted_until : 0;
    unknown_seconds += now - std::max(sighting.last_look, counted_until);
    counted_until = now;
}

void CostModel::note_started(const Step& step, double now) {
    Period& period = periods_[step.device];
    ++period.live_steps;
    if (period.unblocked_steps == 0) {
        period.advance({now, now});
    }
    period.unblocked_steps += step.unretired_needs == 0 ? 1 : 0;
}

void CostModel::note_unblocked(const Step& step) {
    Period& period = periods_[step.device];
    if (period.unblocked_steps == 0) {
        period.advance(latest_);
    }
    ++period.unblocked_steps;
}

void CostModel::note_ended(const Step& step, const Sighting& sighting) {
    latest_ = sighting;
    Period& period = periods_[step.device];
    if (period.unblocked_steps <= 1 || period.ended_steps + 1 >= steps_per_sample) {
        period.advance(sighting);
    }
    period.unblocked_steps -= step.unretired_needs == 0 ? 1 : 0;
    --period.live_steps;
    ++period.ended_steps;
    if (const Launches* launches = step.launches(); launches != nullptr && !step.failure) {
        period.work_items[launches->kernel] += static_cast<double>(launches->work_items);
    } else if (const auto* moves = std::get_if<Moves>(&step.work->what)) {
        period.moved_bytes += moves->bytes;
    }
    if (period.live_steps > 0 && period.ended_steps < steps_per_sample) {
        return;
    }
    const double length = period.busy_seconds;
    const double unknown = period.unknown_seconds;
    if (unknown < length / 4 && seconds_to_move(period.moved_bytes) < length / 2) {
        learn(period, step.device, length - unknown / 2);
    }
    period = {period.live_steps, period.unblocked_steps, period.counted_until};
}

/// A device that is left out is never timed again, so two disturbed samples would bar it for good.
void CostModel::give_second_chances(KernelState& kernel, DeviceIndex timed) const {
    const PerDevice<double> expected = seconds(kernel, 1);
    for (std::size_t d = 0; d < devices_.size(); ++d) {
        const DeviceIndex device = device_at(d);
        MeasuredSpeed& speed = kernel.speeds[device];
        const bool should_keep_up =
            devices_[device].nominal_speed * most_slowdown_guessed >= devices_[timed].nominal_speed;
        if (!std::isfinite(expected[device]) && should_keep_up &&
            ++speed.passed_over >= speed.patience) {
            speed = {.seconds_per_item = speed.seconds_per_item,
                     .last_sample = speed.last_sample,
                     .samples = trusted_samples - 1,
                     .patience = speed.patience * 16};
        }
    }
}

void CostModel::learn(const Period& period, DeviceIndex device, double seconds) const {
    // The kernels of one period are all scaled by the same error.
    double expected = 0;
    for (const auto& [kernel, items] : period.work_items) {
        expected += seconds_per_item(*kernel, device) * items;
    }
    std::vector<double> samples;
    for (const auto& [kernel, items] : period.work_items) {
        samples.push_back(seconds_per_item(*kernel, device) * seconds / expected);
    }
    auto sample = samples.begin();
    for (const auto& [kernel, items] : period.work_items) {
        MeasuredSpeed& speed = kernel->speeds[device];
        double& known = speed.seconds_per_item;
        // Disturbances only add time, so a far shorter sample is right. Other news must repeat.
        if (speed.samples == 0 || *sample < known * (speed.samples < trusted_samples ? 0.8 : 0.5)) {
            known = *sample;
        } else {
            const auto [low, high] = std::minmax(*sample, speed.last_sample);
            kernel->scatter += (std::min(high / low - 1, largest_scatter) - kernel->scatter) / 8;
            known += (std::min(std::clamp(known, low, high), 2 * known) - known) / 4;
        }
        speed.last_sample = *sample;
        speed.samples = std::min(speed.samples + 1, trusted_samples);
        give_second_chances(*kernel, device);
        kernel->only_contender = only_finite(this->seconds(*kernel, 1));
        ++sample;
    }
}

} // namespace clmulti::detail
