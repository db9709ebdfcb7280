// The facts come from the drivers' sources and documents, and for NVIDIA from measurements. The
// limits on work-groups and allocations are typical of each vendor's smaller devices.
#include "strict_driver/poses.hpp"

#include <algorithm>

namespace strict {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

Facts nvidia(std::size_t parameter_bytes) {
    return {.platform = "NVIDIA CUDA",
            .parameter_bytes = parameter_bytes,
            .events_wait_for_all = true,
            .copies_only_the_range = true,
            .failures = Failures::StopTheContext};
}

Facts amd() {
    return {.platform = "AMD Accelerated Parallel Processing",
            .device_name = "gfx1100",
            .parameter_bytes = 1024,
            .constant_parameters = 8,
            .local_memory_bytes = 64 * kib,
            .largest_group = 256,
            .copies_only_the_range = true,
            .spreads_shared_svm = true,
            .cuts_ranges = true,
            .dependants = Dependants::RunInItsQueue};
}

Facts intel_gpu() {
    return {.platform = "Intel(R) OpenCL Graphics",
            .more_extensions = "cl_intel_mem_force_host_memory",
            .parameter_bytes = 2048,
            .constant_parameters = 8,
            .local_memory_bytes = 64 * kib,
            .largest_group = 512,
            .largest_rewritten_group = 256,
            .copies_only_the_range = true,
            .spreads_shared_svm = true,
            .pinning_flag = 1U << 20U,
            .failures = Failures::Hang};
}

Facts rusticl() {
    return {.platform = "rusticl",
            .parameter_bytes = 4096,
            .largest_group = 1024,
            .copies_only_the_range = true,
            .spreads_shared_svm = true,
            .failures = Failures::StickToTheQueue};
}

Facts apple() {
    return {.platform = "Apple",
            .is_version_1_2 = true,
            .has_svm = false,
            .parameter_bytes = 4096,
            .local_memory_bytes = 32 * kib,
            .largest_group = 256};
}

Facts mobile() {
    return {.platform = "clvk",
            .has_svm = false,
            .has_argument_info = false,
            .address_bits = 32,
            .parameter_bytes = 1024,
            .constant_parameters = 8,
            .local_memory_bytes = 32 * kib,
            .largest_group = 256,
            .largest_rewritten_group = 128,
            .largest_allocation = 256 * mib,
            .largest_allocation_of_others = 128 * mib};
}

} // namespace

std::optional<Pose> pose_named(std::string_view name) {
    const auto* found = std::ranges::find(pose_names, name);
    return found == pose_names.end() ? std::nullopt
                                     : std::optional(static_cast<Pose>(found - pose_names.begin()));
}

Facts facts_of(Pose pose) {
    switch (pose) {
    case Pose::Themselves:
        return {.is_gpu = false, .runs_unprompted = false, .copies_only_the_range = true};
    case Pose::UnknownGpu:
        return {.platform = "Unknown", .runs_unprompted = false};
    case Pose::Nvidia:
        return nvidia(32764);
    case Pose::OldNvidia:
        return nvidia(4352);
    case Pose::Amd:
        return amd();
    case Pose::IntelGpu:
        return intel_gpu();
    case Pose::Rusticl:
        return rusticl();
    case Pose::Apple:
        return apple();
    case Pose::Mobile:
        return mobile();
    }
    return {};
}

} // namespace strict
