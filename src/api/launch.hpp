// Submitting one launch, or one share of a split launch.
#pragma once

#include "api/arguments.hpp"

namespace clmulti::detail {

struct LaunchRequest {
    const Kernel& kernel;
    const Range& range;
    std::span<const Argument> arguments;
    std::optional<DeviceIndex> device{};
    std::shared_ptr<const Share> share{};
    /// Buffers that the launch may write beyond its arguments.
    std::span<const AnyBuffer> also_writes{};
};

Event submit_launch(Core& core, const LaunchRequest& request);

/// The checking mode: runs the launch on guarded copies, waits, and throws if it wrote where it
/// should not have. Otherwise the results go to the real buffers.
Event launch_checked(const std::shared_ptr<Core>& core, const LaunchRequest& request);

/// Throws unless the runtime built the kernel.
const KernelHandle& own_kernel(const Core& core, const Kernel& kernel);

/// Checks the range and gives it the local size that the kernel will see, if it can see one.
void settle_range(const KernelHandle& kernel, Range& range, std::optional<DeviceIndex> device);

} // namespace clmulti::detail
