#include "execute/launch/fused_launch.hpp"

namespace clmulti::detail {

// No kernel has a fused form yet, so the scheduler never plans a fused launch.

std::size_t fusion_family(KernelState&, const OpenDevice&, DeviceIndex) { return 0; }

std::shared_ptr<FusedForm> start_fusing(std::span<const std::shared_ptr<KernelState>>,
                                        DeviceIndex) {
    return nullptr;
}

std::string why_unfused(KernelState&) { return {}; }

void enqueue_fused(const Enqueuer&, MoveKernels&, const LaunchList&, Fused&, bool) {}

VariantGuard::Shape shape_of(const LaunchList&, const Fused&, const OpenDevice&) { return {}; }

} // namespace clmulti::detail
