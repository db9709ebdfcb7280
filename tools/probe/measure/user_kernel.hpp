// The user's own kernel: whether it overlaps, whether it batches, and what each gains.
#pragma once

#include <clmulti/device_info.hpp>

#include "probe/report/report.hpp"
#include "probe/settings.hpp"

namespace clmulti::probe {

/// Throws UsageError unless the kernel builds and the flags fit it. Runs nothing.
void check_user_kernel(const DeviceInfo& device, const Settings& settings);

/// `verdict` is the device's own.
UserKernel measure_user_kernel(const DeviceInfo& device, const Settings& settings, Verdict verdict);

} // namespace clmulti::probe
