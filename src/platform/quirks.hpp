// Where drivers differ in ways that they do not report.
#pragma once

#include <clmulti/device_info.hpp>

namespace clmulti::detail {

/// The defaults assume only what the specification promises.
struct Quirks {
    /// Kernel queues worth having.
    std::size_t queues = 8;
    /// Bytes of batch rows passed as a kernel argument, which saves uploading a table.
    std::size_t inline_row_bytes = 0;
    /// A copy may touch an SVM allocation while kernels use other bytes of it.
    bool copies_beside_kernels = false;
    /// clWaitForEvents puts the thread to sleep instead of spinning.
    bool waits_sleep = false;
    /// The driver must not be entered by two threads at once.
    bool single_threaded = false;
};

Quirks quirks_of(const DeviceInfo& device);

} // namespace clmulti::detail
