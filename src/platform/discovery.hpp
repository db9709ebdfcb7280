// Finding devices, and choosing among them.
#pragma once

#include <clmulti/device_info.hpp>

#include "platform/hardware.hpp"
#include "platform/opencl.hpp"

#include <algorithm>
#include <functional>

namespace clmulti::detail {

/// Everything but the index.
DeviceInfo describe_device(const cl::Device& device);

inline bool has_extension(const DeviceInfo& device, std::string_view name) {
    return std::ranges::count(device.extensions, name) > 0;
}

using Identify = std::function<Hardware(const DeviceInfo&)>;

/// Applies Options::devices to a list in the order of list_devices().
std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& all,
                                       std::string_view selection,
                                       const Identify& identify = hardware_of);

} // namespace clmulti::detail
