// Finding devices, and choosing among them.
#pragma once

#include <clmulti/device_info.hpp>

#include "platform/opencl.hpp"

namespace clmulti::detail {

/// Everything but the index.
DeviceInfo describe_device(const cl::Device& device);

/// Applies Options::devices to a list in the order of list_devices().
std::vector<DeviceInfo> choose_devices(const std::vector<DeviceInfo>& all,
                                       std::string_view selection);

} // namespace clmulti::detail
