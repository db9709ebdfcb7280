// Turns one simple command into steps of the open window.
#pragma once

#include "schedule/data/residency.hpp"
#include "schedule/merge/gatherer.hpp"

namespace clmulti::detail {

/// What planning needs of the world around it.
struct PlanningContext {
    Devices devices;
    Allocator& allocator;
    KernelForms& forms;
    SchedulerSettings settings;
};

/// The step with which a command is done, or nothing when it must wait for memory.
using Planned = std::optional<StepId>;

/// Owns a window, and all that plans into it.
class Planner {
public:
    Planner(const PlanningContext& context, Ledger& ledger, Stats& stats)
        : window(ledger), transfers(context.devices, context.allocator, window, stats),
          residency(context.devices, context.allocator, window, transfers, stats),
          context_(context), gatherer_(context.devices, window, context.forms, context.settings) {}

    /// Takes any command but a gate, a group or a graph run. Launches, native tasks and what writes
    /// go to `device`. A command that cannot be planned gets a failed step. One that must wait is
    /// to be offered again with the `fit` that this leaves.
    Planned plan(const Command& command, DeviceIndex device, Fit& fit);

    /// The same for the common case: a launch that needs no transfer. Null, with nothing changed,
    /// for any other launch.
    Step* plan_resident_launch(const Command& command, DeviceIndex device) {
        Binding binding;
        return residency.bind_at_home(command.access_span(), device, binding)
                   ? &gatherer_.add(command, device, binding.touches())
                   : nullptr;
    }

    void recycle(Step& retiring) { gatherer_.recycle(retiring); }

    Window window;
    Transfers transfers;
    Residency residency;

private:
    Planned plan_or_throw(const Command& command, DeviceIndex device, Fit& fit);
    Step* plan_among_launches(const Command& command, DeviceIndex device);
    StepIds plan_store(const Command& command, const Binding& binding);
    StepId plan_read(const Command& command);
    StepId plan_host_call(const Command& command, const Binding& binding);
    StepId plan_native_call(const Command& command, DeviceIndex device, const Binding& binding);
    StepId plan_failure(const Command& command, const FailurePtr& failure);
    DeviceIndex memory_for_host_call(const Command& command) const;
    /// The step itself, or a join of several.
    StepId last_of(const StepIds& steps);

    const PlanningContext& context_;
    Gatherer gatherer_;
};

} // namespace clmulti::detail
