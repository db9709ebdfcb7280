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
};

/// A job that compiles what the step's commands need, or null if there is nothing left to compile.
std::function<void()> compile_needed(const Step& step, const OpenDevice& device,
                                     MoveKernels& kernels);

/// What VariantGuard must know of the step's driver launches.
std::vector<VariantGuard::Shape> shapes_of(const Step& step, const OpenDevice& device);

/// `work` holds Launches.
void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Work& work);

} // namespace clmulti::detail
