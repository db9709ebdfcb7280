#include "platform/quirks.hpp"

#include <algorithm>

namespace clmulti::detail {

Quirks quirks_of(const DeviceInfo& device) {
    if (device.kind == DeviceKind::Simulator) {
        return {.queues = 4, .waits_sleep = true, .single_threaded = true};
    }
    if (device.kind == DeviceKind::Cpu) {
        // SVM is plain host memory here, and a table costs no upload.
        return {.queues = std::clamp<std::size_t>(2 * device.compute_units, 8, 64),
                .copies_beside_kernels = true,
                .waits_sleep = true};
    }
    if (device.platform == "NVIDIA CUDA") {
        return {.queues = 64, .inline_row_bytes = 3968, .copies_beside_kernels = true};
    }
    return {};
}

} // namespace clmulti::detail
