// Several devices: whether they run at once, and how fast data moves between them.
#pragma once

#include <clmulti/device_info.hpp>

#include "probe/report/report.hpp"

#include <functional>

namespace clmulti::probe {

/// The devices are in the order of list_devices(). Adds to `result` as it goes, and calls
/// `announce` with each stage before it begins.
void measure_together(const std::vector<DeviceInfo>& devices, Together& result,
                      const std::function<void(const std::string&)>& announce);

} // namespace clmulti::probe
