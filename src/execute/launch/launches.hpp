// Enqueues a step's launches: a batch as the kernel's batched form, others as they are.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"
#include "schedule/model/kernel_state.hpp"

namespace clmulti::detail {

/// Every KernelState that reaches the executor is one of these.
class RunnableKernel final : public KernelState {
public:
    RunnableKernel(std::shared_ptr<BuiltKernel> kernel, std::size_t device_count)
        : KernelState(kernel->signature(), device_count), built(std::move(kernel)) {}

    std::size_t batched_group_limit(DeviceIndex device) override;

    const std::shared_ptr<BuiltKernel> built;
    KernelObjects objects;
    VariantGuard variants;
};

void enqueue_native(const Enqueuer& to, const NativeWork& work);

/// `work` holds Launches.
void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Work& work);

} // namespace clmulti::detail
