// Compiles and enqueues fused launches.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"
#include "schedule/merge/kernel_forms.hpp"

namespace clmulti::detail {

/// As in KernelForms.
std::size_t fusion_family(KernelState& kernel, const OpenDevice& device, DeviceIndex index);
std::shared_ptr<FusedForm> start_fusing(std::span<const std::shared_ptr<KernelState>> kernels,
                                        DeviceIndex device);
/// Returns when the compiles that have been started in the kernel's runtime have ended.
void await_fusing(const BuiltKernel& kernel);
/// Why the kernel cannot be fused, in words for users; empty if it can, as far as is known.
std::string why_unfused(KernelState& kernel);

void enqueue_fused(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list, Fused& fused,
                   bool keeps_table);

VariantGuard::Shape shape_of(const LaunchList& list, const Fused& fused, const OpenDevice& device);

} // namespace clmulti::detail
