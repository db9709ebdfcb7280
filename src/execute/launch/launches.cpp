#include "execute/launch/launches.hpp"

#include "execute/copy/copies.hpp"
#include "execute/launch/fused_forms.hpp"
#include "execute/launch/lone_launch.hpp"
#include "execute/launch/merged_launch.hpp"

namespace clmulti::detail {

std::size_t BuiltForms::batched_group_limit(KernelState& kernel, DeviceIndex device) {
    const KernelForm* form = kernel.built->batched(device);
    if (form == nullptr) {
        kernel.built->request_batched();
        return 0;
    }
    return form->max_group_size;
}

std::size_t BuiltForms::fusion_family(KernelState& kernel, DeviceIndex device) {
    return detail::fusion_family(kernel, topology_[device], device);
}

std::shared_ptr<FusedForm> BuiltForms::fuse(std::span<const std::shared_ptr<KernelState>> kernels,
                                            DeviceIndex device) {
    return start_fusing(kernels, device);
}

std::function<void()> compile_needed(const Step& step, const OpenDevice& device,
                                     const SlabSpace& slabs, MoveKernels& kernels) {
    if (const auto* moves = std::get_if<Moves>(step.work.get())) {
        const auto needs_them = [&](const Move& move) { return needs_kernel(device, move); };
        if (std::ranges::any_of(moves->moves, needs_them) && !kernels.is_settled()) {
            return [&kernels] { kernels.prepare(); };
        }
    } else if (const Launches* launches = step.launches()) {
        const LaunchList& list = launches->list;
        for (const DriverLaunch& launch : launches->plan) {
            const auto* lone = std::get_if<Lone>(&launch);
            if (lone == nullptr || !needs_offsets(slabs, list, *lone, device)) {
                continue;
            }
            const auto& built = list.kernel_of(list.members[lone->member]).built;
            if (built->offsets_state(step.device) == FormState::NotTried) {
                return [built, index = step.device] { built->with_offsets(index); };
            }
        }
    }
    return nullptr;
}

std::vector<VariantGuard::Shape> shapes_of(const Launches& launches, const OpenDevice& device,
                                           const SlabSpace& slabs) {
    std::vector<VariantGuard::Shape> shapes;
    for (const DriverLaunch& launch : launches.plan) {
        const auto* lone = std::get_if<Lone>(&launch);
        const VariantGuard::Shape shape =
            lone != nullptr ? shape_of(slabs, launches.list, *lone, device)
                            : shape_of(launches.list, std::get<Merged>(launch), device);
        if (shapes.empty() || shapes.back() != shape) {
            shapes.push_back(shape);
        }
    }
    return shapes;
}

void enqueue_launches(const Enqueuer& to, MoveKernels& kernels, Launches& launches,
                      bool keeps_tables) {
    const LaunchList& list = launches.list;
    for (DriverLaunch& launch : launches.plan) {
        if (const auto* lone = std::get_if<Lone>(&launch)) {
            enqueue_lone(to, kernels, list, *lone);
        } else {
            enqueue_merged(to, kernels, list, std::get<Merged>(launch), keeps_tables);
        }
    }
}

} // namespace clmulti::detail
