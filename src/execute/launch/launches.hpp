// Enqueues the driver launches of a step.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"
#include "schedule/merge/kernel_forms.hpp"

namespace clmulti::detail {

/// Answers the scheduler's questions from the kernels as they were built.
class BuiltForms final : public KernelForms {
public:
    BuiltForms(const Topology& topology, MoveKernels& moves) : topology_(topology), moves_(moves) {}

    std::size_t batched_group_limit(KernelState& kernel, DeviceIndex device) override;
    const WordMovers* word_movers() override { return moves_.word_movers(); }
    std::size_t fusion_family(KernelState& kernel, DeviceIndex device) override;
    std::shared_ptr<FusedForm> fuse(std::span<const std::shared_ptr<KernelState>> kernels,
                                    DeviceIndex device) override;

private:
    const Topology& topology_;
    MoveKernels& moves_;
};

/// A job that compiles what the step's commands need, or null if there is nothing left to compile.
std::function<void()> compile_needed(const Step& step, const OpenDevice& device,
                                     const SlabSpace& slabs, MoveKernels& kernels);

/// What VariantGuard must know of the driver launches.
std::vector<VariantGuard::Shape> shapes_of(const Launches& launches, const OpenDevice& device,
                                           const SlabSpace& slabs);

/// With `keeps_tables`, what is uploaded stays in the plan, for the next run of a graph.
void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Launches& launches,
                      bool keeps_tables);

} // namespace clmulti::detail
