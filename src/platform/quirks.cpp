#include "platform/quirks.hpp"

#include "platform/opencl.hpp"

#include <algorithm>
#include <cstdlib>

namespace clmulti::detail {
namespace {

Fusing fusing_on_nvidia(const DeviceInfo& device) {
    // Only the real driver has this extension, and with it inline PTX.
    if (std::ranges::count(device.extensions, "cl_nv_device_attribute_query") == 0) {
        return {.has_counters = true};
    }
    // Acquire and release, and barriers for a part of a warp, came with compute capability 7.
    constexpr cl_device_info compute_capability_major = 0x4000;
    cl_uint major = 0;
    clGetDeviceInfo(device.native, compute_capability_major, sizeof major, &major, nullptr);
    return {.has_counters = major >= 7, .has_partial_barriers = major >= 7};
}

} // namespace

Quirks quirks_of(const DeviceInfo& device) {
    if (device.kind == DeviceKind::Simulator) {
        return {.queues = 4,
                .lanes_per_unit = 1,
                .prefers_pinned = false,
                .shares_host_cores = true,
                .single_threaded = true};
    }
    if (device.kind == DeviceKind::Cpu) {
        const int major = std::atoi(device.driver_version.c_str());
        const bool is_pocl = device.platform == "Portable Computing Language";
        // The two drivers that have been tried.
        const bool is_known = is_pocl || device.platform.starts_with("Intel(R) OpenCL");
        return {.queues = std::clamp<std::size_t>(2 * device.compute_units, 8, 64),
                .queue_depth = 4096,
                .items_per_unit = 32768,
                .lanes_per_unit = 4,
                .prefers_pinned = false,
                .waiting_copies_block = !is_known,
                .copies_beside_kernels = is_known,
                .svm_is_host_memory = is_known,
                .shares_host_cores = true,
                .calls_back_promptly = is_known,
                .works_in_waits = is_known && !is_pocl,
                .mixes_up_variants = is_pocl && major < 7,
                .shares_only_with_twins = is_pocl,
                .binaries_are_costly = is_pocl,
                .estimates_in_two_ways = !is_pocl,
                .fusing = {Fusing::Style::Loops}};
    }
    if (device.platform == "NVIDIA CUDA") {
        return {.queues = 64,
                .inline_row_bytes = 8064,
                .copies_beside_kernels = true,
                .prefers_addresses = true,
                .fails_as_a_whole = true,
                .events_wait_for_all = true,
                .fusing = fusing_on_nvidia(device)};
    }
    return {};
}

} // namespace clmulti::detail
