#include "schedule/placement/cost_model.hpp"

#include <boost/algorithm/cxx11/any_of.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clmulti::detail {
namespace {

/// A first run often includes compiling, so a timing is trusted from its second sample.
constexpr unsigned trusted_samples = 2;
/// A device this much slower than the best can add too little to risk waiting for it.
constexpr double most_slowdown = 10;
/// Work is worth spreading when it takes this many times its overhead. A second device saves half
/// of the work at best, and spreading adds overhead of its own.
constexpr double least_work_per_overhead = 3;
/// The time that a kernel's source suggests may be this many times too long.
constexpr double error_of_estimates = 3;
/// Samples in a row that must agree on that. Two can mislead: some drivers compile a kernel at its
/// first launch, and its batched form at the next.
constexpr unsigned convincing_samples = 3;
/// What is learned of launches of one size is taken to hold up to this many times that size.
constexpr double size_margin = 16;
/// After spreading went badly, this many times as long passes before the next try. Tries then take
/// a few hundredths of a program's time at most.
constexpr double probation_factor = 100;

/// Works out `seconds_per_item` and `only_contender`. A device with no trusted timing is scaled, by
/// the speeds that the devices claim, from the most efficient of those with the most samples.
void update_expectations(KernelRecord& kernel, const Devices& devices) {
    std::pair<unsigned, double> best{
        0, 1 / (kernel.guessed_seconds_per_item * devices[fastest_of(devices)].nominal_speed)};
    for (const DeviceIndex device : each_device(devices)) {
        if (const KernelRecord::Timing& timing = kernel.timings[device]; timing.samples > 0) {
            best = std::max(best, {timing.samples,
                                   1 / (timing.seconds_per_item * devices[device].nominal_speed)});
        }
    }
    for (const DeviceIndex device : each_device(devices)) {
        kernel.seconds_per_item[device] = kernel.timings[device].samples == trusted_samples
                                              ? kernel.timings[device].seconds_per_item
                                              : 1 / (best.second * devices[device].nominal_speed);
    }
    std::optional<DeviceIndex> only;
    for (const DeviceIndex device : each_device(devices)) {
        if (kernel.is_contender(device)) {
            only = only ? the_host : device;
        }
    }
    kernel.only_contender = only.value_or(the_host);
}

/// Disturbances only add time, so a far shorter sample is believed at once. Other news must come
/// twice in a row: then a large change is taken whole, and a small one is averaged in.
void add_sample(KernelRecord::Timing& timing, double sample) {
    double& known = timing.seconds_per_item;
    const double twice_seen = std::clamp(known, std::min(sample, timing.last_sample),
                                         std::max(sample, timing.last_sample));
    if (timing.samples == 0 || sample < known / 2) {
        known = sample;
    } else if (timing.samples < trusted_samples) {
        known = std::min(known, sample);
    } else {
        known = twice_seen > 2 * known ? twice_seen : std::lerp(known, twice_seen, 0.25);
    }
    timing.last_sample = sample;
    timing.samples = std::min(timing.samples + 1, trusted_samples);
}

/// Only the device's total time is known, so all of its kernels are taken to be out by one factor.
void learn_speeds(const Sample& sample, DeviceIndex device) {
    const auto& [busy, unwatched, moving, unseen] = sample.devices[device];
    if (unwatched + unseen >= busy / 4 || moving >= busy / 2) {
        return;
    }
    double expected = 0;
    for (const Sample::Kernel& kernel : sample.kernels) {
        expected += kernel.record->seconds_per_item[device] * kernel.work_items[device];
    }
    for (const Sample::Kernel& kernel : sample.kernels) {
        if (kernel.work_items[device] > 0) {
            add_sample(kernel.record->timings[device],
                       kernel.record->seconds_per_item[device] * (busy - unwatched / 2) / expected);
        }
    }
}

/// A device that is left out is not timed again, so two disturbed samples would bar it for good.
/// Its timing is therefore doubted now and then, ever more rarely.
void give_second_chances(KernelRecord& kernel, const Devices& devices) {
    for (const DeviceIndex device : each_device(devices)) {
        KernelRecord::Timing& timing = kernel.timings[device];
        if (timing.samples == trusted_samples && !kernel.is_contender(device) &&
            ++timing.missed >= timing.patience) {
            timing = {.seconds_per_item = timing.seconds_per_item,
                      .samples = trusted_samples - 1,
                      .patience = timing.patience * 16};
        }
    }
}

/// Kernels that run together are judged together, since they probably share data. Empty when the
/// answer depends on time in which nobody was looking.
std::optional<bool> is_worth_spreading(const Sample& sample) {
    const double needed = least_work_per_overhead * sample.overhead_seconds;
    const double busy = sample.total(&Sample::Device::busy_seconds);
    const double watched = busy - sample.total(&Sample::Device::unwatched_seconds);
    return busy < needed || watched >= needed ? std::optional(busy >= needed) : std::nullopt;
}

/// Changes which launches of the kernel are small, once enough samples agree.
void judge(const Sample::Kernel& work, bool worth_spreading, double busy_seconds) {
    KernelRecord& kernel = *work.record;
    const bool agrees =
        std::exchange(kernel.seems_worth_spreading, worth_spreading) == worth_spreading;
    kernel.agreeing_samples =
        agrees ? std::min(kernel.agreeing_samples + 1, convincing_samples) : 1;
    if (kernel.agreeing_samples < convincing_samples) {
        return;
    }
    const double mean_items =
        std::reduce(work.work_items.begin(), work.work_items.end()) / work.launches;
    const bool were_small = mean_items <= static_cast<double>(kernel.small_items);
    if (!worth_spreading) {
        kernel.probation_seconds =
            were_small ? kernel.probation_seconds : probation_factor * busy_seconds;
        kernel.small_items =
            std::max(kernel.small_items, static_cast<std::size_t>(size_margin * mean_items));
        return;
    }
    // On one device no data is exchanged, so work that went badly for that reason looks fine again.
    kernel.probation_seconds -= busy_seconds;
    if (kernel.probation_seconds > 0) {
        return;
    }
    kernel.small_items = 0;
    for (const DeviceIndex device : each_device(kernel.timings)) {
        if (were_small && work.work_items[device] == 0) {
            kernel.timings[device] = {}; // It dates from before the work changed.
        }
    }
}

} // namespace

bool KernelRecord::is_contender(DeviceIndex device) const {
    return seconds_per_item[device] <= most_slowdown * std::ranges::min(seconds_per_item);
}

KernelRecord first_guess(const Devices& devices, float effort) {
    constexpr double worth_spreading =
        least_work_per_overhead * (seconds_per_call + seconds_per_driver_command);
    // A launch is just worth it if it fills the fastest device, or sooner if its source says so.
    const DeviceTraits& fastest = devices[fastest_of(devices)];
    const double by_source =
        std::isfinite(effort) ? fastest.pace.busy_seconds(effort, 1) / error_of_estimates : 0;
    const auto filling = static_cast<double>(fastest.filling_items);
    const double least_items =
        by_source * filling > worth_spreading ? std::ceil(worth_spreading / by_source) : filling;
    KernelRecord kernel{.small_items = static_cast<std::size_t>(least_items) - 1,
                        .guessed_seconds_per_item = worth_spreading / least_items,
                        .seconds_per_item = PerDevice<double>(devices.size()),
                        .timings = PerDevice<KernelRecord::Timing>(devices.size())};
    update_expectations(kernel, devices);
    return kernel;
}

void learn_from(const Sample& sample, const Devices& devices) {
    for (const DeviceIndex device : each_device(devices)) {
        learn_speeds(sample, device);
    }
    const std::optional<bool> verdict = is_worth_spreading(sample);
    for (const Sample::Kernel& kernel : sample.kernels) {
        if (verdict && kernel.record->was_kept.has_value()) {
            judge(kernel, *verdict, sample.total(&Sample::Device::busy_seconds));
        }
        give_second_chances(*kernel.record, devices);
        update_expectations(*kernel.record, devices);
    }
}

const PerDevice<double>& shares_of(KernelRecord& kernel) {
    PerDevice<double> rates;
    for (const DeviceIndex device : each_device(kernel.timings)) {
        rates.push_back(kernel.is_contender(device) ? 1 / kernel.seconds_per_item[device] : 0);
    }
    const double total_rate = std::reduce(rates.begin(), rates.end());
    const auto is_overloaded = [&](DeviceIndex device) {
        return kernel.shares[device] * total_rate > rates[device] * (1 + timing_noise);
    };
    if (kernel.shares.empty() || boost::algorithm::any_of(each_device(rates), is_overloaded)) {
        std::ranges::for_each(rates, [&](double& rate) { rate /= total_rate; });
        kernel.shares = rates;
    }
    return kernel.shares;
}

} // namespace clmulti::detail
