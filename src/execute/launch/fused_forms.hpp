// Gets the fused kernels that the scheduler asks for compiled.
#pragma once

#include "execute/launch/kernel_call.hpp"
#include "program/merge/fused_kernel.hpp"
#include "schedule/merge/kernel_forms.hpp"

namespace clmulti::detail {

struct FusedCode {
    FusedKernel kernel;
    /// Those of its kernels, in the order of FusedKernel::members.
    std::vector<std::uint64_t> serials;
    KernelObjects objects{};
};

/// As in KernelForms.
std::size_t fusion_family(KernelState& kernel, const OpenDevice& device, DeviceIndex index);
std::shared_ptr<FusedForm> start_fusing(std::span<const std::shared_ptr<KernelState>> kernels,
                                        DeviceIndex device);
/// Returns when the compiles that have been started in the kernel's runtime have ended.
void await_fusing(const BuiltKernel& kernel);
/// Why the kernel cannot be fused, in words for users; empty if it can, as far as is known.
std::string why_unfused(KernelState& kernel);

} // namespace clmulti::detail
