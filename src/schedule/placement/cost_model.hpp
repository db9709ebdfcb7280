// What is learned from samples: each kernel's speed on each device, and whether it is worth
// spreading at all.
#pragma once

#include "schedule/model/device_traits.hpp"
#include "schedule/placement/sampler.hpp"

namespace clmulti::detail {

/// Times that differ by less than this share may differ by chance, so no data moves for it.
inline constexpr double timing_noise = 0.04;

/// All that placement knows of one kernel. It hangs from the KernelState, and so ends with it.
struct KernelRecord {
    struct Timing {
        double seconds_per_item = 0;
        double last_sample = 0;
        unsigned samples = 0;
        /// Samples that the device has been left out of, and how many earn it another try.
        unsigned missed = 0;
        unsigned patience = 4;
    };

    /// Launches of up to this many work-items are "small": they are kept on one device.
    std::size_t small_items = 0;
    /// On the fastest device. It is used until there is a timing.
    double guessed_seconds_per_item = 0;
    /// The device that is left when all others are too slow to use, or else the host.
    DeviceIndex only_contender = the_host;
    /// Whether the latest launch that named no device was small. Empty if all have named one.
    std::optional<bool> was_kept{};
    /// Expected, from the timings where there are enough and otherwise from a guess.
    PerDevice<double> seconds_per_item{};
    PerDevice<Timing> timings{};
    /// Each device's part of the last split launch.
    PerDevice<double> shares{};

    /// What the latest clear samples have said of spreading it, and how many in a row.
    bool seems_worth_spreading = false;
    unsigned agreeing_samples = 0;
    /// How long it must seem worth spreading, after that went badly, to be spread again.
    double probation_seconds = 0;

    /// Whether the device is fast enough beside the best to be worth waiting for.
    bool is_contender(DeviceIndex device) const;
};

/// The record of a kernel that has never run, and whose first launch has this effort.
KernelRecord first_guess(const Devices& devices, float effort);

/// Updates the records of the sample's kernels.
void learn_from(const Sample& sample, const Devices& devices);

/// Each device's part of a split launch, in proportion to its speed. They change only for a clear
/// gain, since every change moves data.
const PerDevice<double>& shares_of(KernelRecord& kernel);

} // namespace clmulti::detail
