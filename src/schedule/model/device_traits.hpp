// What the scheduler knows of a device.
#pragma once

#include "common/device_index.hpp"

#include <algorithm>
#include <string>

namespace clmulti::detail {

struct DeviceTraits {
    std::string name{};
    /// Equal for devices that share a context, and so can wait for each other's events.
    std::size_t context = 0;
    bool has_svm = true;
    /// Copies to and from pageable memory are faster through pinned memory.
    bool prefers_pinned = false;
    bool svm_is_host_memory = false;
    bool has_inline_rows = true;
    std::size_t kernel_lanes = 1;
    /// Work-items that leave no room for another launch.
    std::size_t filling_items = 1;
    std::size_t capacity_bytes = 0;
    std::size_t max_allocation_bytes = 0;
    /// A guess at relative speed, used until kernels have been timed.
    double nominal_speed = 1;
};

using Devices = PerDevice<DeviceTraits>;

/// The first of those that claim the highest speed.
inline DeviceIndex fastest_of(const Devices& devices) {
    const auto fastest = std::ranges::max_element(devices, {}, &DeviceTraits::nominal_speed);
    return device_at(static_cast<std::size_t>(fastest - devices.begin()));
}

struct SchedulerSettings {
    bool batching = true;
    bool repeatable = false;
    /// Links of a long chain may share a step. They are then not timed one by one.
    bool links_share_steps = true;
};

} // namespace clmulti::detail
