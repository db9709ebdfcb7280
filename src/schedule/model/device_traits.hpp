// What the scheduler knows of a device.
#pragma once

#include "common/device_index.hpp"
#include "common/fusing.hpp"
#include "common/place.hpp"

#include <algorithm>
#include <string>

namespace clmulti::detail {

/// Rough times in seconds, good to a factor of three. *Effort* counts one work-item's operations.
struct Pace {
    /// What a launch takes the driver, however small it is.
    double driver_launch = 5e-6;
    /// For one work-item: each operation, and getting its data from memory at all.
    double operation = 2e-9;
    double item = 150e-9;
    /// For an operation's share of the whole device.
    double busy_operation = 0.25e-12;
    /// In a fused launch: from one member to the next by a barrier, and by counters.
    double barrier = 150e-9;
    double counted_level = 1e-6;
    /// Work-items that make progress at the same time.
    std::size_t items_at_once = 1 << 17;

    double item_seconds(float effort) const { return item + effort * operation; }
    double busy_seconds(float effort, std::size_t items) const {
        return effort * static_cast<double>(items) * busy_operation;
    }
    /// Of a launch that takes this long.
    float effort_for(double seconds, std::size_t items) const {
        return static_cast<float>(seconds /
                                  (operation + static_cast<double>(items) * busy_operation));
    }
};

struct DeviceTraits {
    std::string name{};
    /// Equal for devices that share a context, and so can wait for each other's events.
    std::size_t context = 0;
    bool has_svm = true;
    /// It has none, and its buffers lie in slabs instead, so that tables can point to them.
    bool has_slabs = false;
    /// Copies to and from pageable memory are faster through pinned memory.
    bool prefers_pinned = false;
    bool svm_is_host_memory = false;
    bool has_inline_rows = true;
    std::size_t kernel_lanes = 1;
    /// Work-items that leave no room for another launch.
    std::size_t filling_items = 1;
    /// So many that the last of them leave no gap worth filling either.
    std::size_t saturating_items = SIZE_MAX;
    std::size_t capacity_bytes = 0;
    std::size_t max_allocation_bytes = 0;
    /// A guess at relative speed, used until kernels have been timed.
    double nominal_speed = 1;
    Pace pace{};
    Fusing fusing{};

    /// Of the buffers that need not be plain `cl_mem`s.
    MemoryKind usual_memory() const {
        return has_svm ? MemoryKind::Svm : has_slabs ? MemoryKind::Slab : MemoryKind::Plain;
    }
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
    /// Launches that depend on each other, or are of unlike kernels, may share a step. They are
    /// then not timed one by one.
    bool mixes_launches = true;
};

} // namespace clmulti::detail
