#include "platform/quirks.hpp"

#include "platform/discovery.hpp"

#include <boost/predef/architecture.h>

#include <algorithm>
#include <cstdlib>

namespace clmulti::detail {
namespace {

/// Beyond this, passing rows by value takes longer than uploading them.
constexpr std::size_t most_inline_row_bytes = 8064;

bool is_intels(const DeviceInfo& device) { return device.platform.starts_with("Intel(R) OpenCL"); }

Fusing fusing_on_nvidia(const DeviceInfo& device) {
    // Only the real driver has this extension, and with it inline PTX.
    if (!has_extension(device, "cl_nv_device_attribute_query")) {
        return {.has_counters = true};
    }
    // Acquire and release, and barriers for a part of a warp, came with compute capability 7.
    constexpr cl_device_info compute_capability_major = 0x4000;
    cl_uint major = 0;
    clGetDeviceInfo(device.native, compute_capability_major, sizeof major, &major, nullptr);
    return {.has_counters = major >= 7, .has_partial_barriers = major >= 7};
}

Quirks quirks_of_nvidia(const DeviceInfo& device) {
    return {.queues = 64,
            .inline_row_bytes = most_inline_row_bytes,
            .copies_beside_kernels = true,
            .polls_show_hangs = true,
            .prefers_addresses = true,
            .fails_as_a_whole = true,
            .events_wait_for_all = true,
            .describes_no_bare_kernel = true,
            .fusing = fusing_on_nvidia(device)};
}

Quirks quirks_of_cpu(const DeviceInfo& device) {
    const int major = std::atoi(device.driver_version.c_str());
    const bool is_pocl = device.platform == "Portable Computing Language";
    // The two drivers that have been tried.
    const bool is_known = is_pocl || is_intels(device);
    // Counters rely on the order in which x86 makes stores visible, which OpenCL does not promise.
    constexpr bool is_x86_64 = BOOST_ARCH_X86_64 != 0;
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
            .polls_show_hangs = is_known,
            .works_in_waits = is_known && !is_pocl,
            .mixes_up_variants = is_pocl && major < 7,
            .sub_buffers_race = is_pocl && major > 5,
            .shares_only_with_twins = is_pocl,
            .binaries_are_costly = is_pocl,
            .estimates_in_two_ways = !is_pocl,
            .fusing = {.style = Fusing::Style::Loops, .has_counters = is_known && is_x86_64}};
}

// The three below follow from their drivers' sources. None has been timed on a GPU.

/// A device has four hardware queues, which further queues would share. Each queue has a host
/// thread, which does its waiting for other queues and so holds up none of them.
Quirks quirks_of_amd() {
    return {.queues = 4,
            .inline_row_bytes = most_inline_row_bytes,
            .waiting_copies_block = false,
            .copies_beside_kernels = true,
            .spreads_shared_svm = true,
            .polls_show_hangs = true,
            .flushes_drain = true};
}

/// All queues feed one engine, so a few serve only to let work pass other work that waits for a
/// task. A compute unit runs 7 or 8 threads of up to 32 work-items, 8 in a cycle.
Quirks quirks_of_intel_gpu(const DeviceInfo& device) {
    // Without this flag, a discrete card takes the buffer from its own memory.
    constexpr std::uint64_t force_host_memory = 1U << 20U;
    const bool has_flag = has_extension(device, "cl_intel_mem_force_host_memory");
    return {.queues = 4,
            .items_per_unit = 256,
            .lanes_per_unit = 8,
            .inline_row_bytes = most_inline_row_bytes,
            .pinning_flags = has_flag ? force_host_memory : 0,
            .copies_beside_kernels = true,
            .spreads_shared_svm = true};
}

/// Each queue has a host thread, as on AMD. That thread also makes the copies to and from the host,
/// so pinned memory gains nothing. The CPU device runs kernels as a GPU would. It has been seen to
/// crash with eight queues, and with two, work that waits for a task holds up other work.
Quirks quirks_of_rusticl(const DeviceInfo& device) {
    const bool is_cpu = device.kind == DeviceKind::Cpu;
    return {.queues = 4,
            .lanes_per_unit = is_cpu ? 4U : 64U,
            .prefers_pinned = false,
            .waiting_copies_block = false,
            .copies_beside_kernels = true,
            .spreads_shared_svm = true,
            .shares_host_cores = is_cpu,
            .polls_show_hangs = true,
            .flushes_drain = true,
            .queues_need_thread_locals = true};
}

} // namespace

Quirks quirks_of(const DeviceInfo& device) {
    if (device.kind == DeviceKind::Simulator) {
        return {.queues = 4,
                .lanes_per_unit = 1,
                .prefers_pinned = false,
                .shares_host_cores = true,
                .polls_show_hangs = true,
                .single_threaded = true};
    }
    if (device.platform == "rusticl") {
        return quirks_of_rusticl(device);
    }
    if (device.kind == DeviceKind::Cpu) {
        return quirks_of_cpu(device);
    }
    if (device.platform == "NVIDIA CUDA") {
        return quirks_of_nvidia(device);
    }
    if (device.platform == "AMD Accelerated Parallel Processing") {
        return quirks_of_amd();
    }
    if (device.kind == DeviceKind::Gpu && is_intels(device)) {
        return quirks_of_intel_gpu(device);
    }
    return {};
}

} // namespace clmulti::detail
