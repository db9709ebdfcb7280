// Turns one simple command into steps of the open window.
#pragma once

#include "schedule/data/residency.hpp"
#include "schedule/merge/batching.hpp"
#include "schedule/placement/placement.hpp"

namespace clmulti::detail {

/// The step with which a command is done, or nothing when it must wait for memory.
using Planned = std::optional<StepId>;

class Planner {
public:
    Planner(const Devices& devices, Window& window, Transfers& transfers, Residency& residency,
            Placement& placement, const SchedulerSettings& settings)
        : devices_(devices), window_(window), transfers_(transfers), residency_(residency),
          placement_(placement), batcher_(devices, window, settings) {}

    /// Takes any command but a gate, a group or a graph run. One that cannot be planned gets a
    /// failed step. `device` overrides the command's own.
    Planned plan(const Command& command, std::optional<DeviceIndex> device);

    /// The same for the common case: a launch that needs no choice of device and no transfer. Null,
    /// with nothing changed, for any other command.
    Step* plan_resident_launch(const Command& command) {
        const auto* launch = std::get_if<Launch>(&command.action);
        if (launch == nullptr || launch->share) {
            return nullptr;
        }
        const DeviceIndex device =
            command.device ? *command.device : placement_.usual_device(*launch);
        if (device == the_host ||
            !residency_.bind_at_home(command.access_span(), device, touches_)) {
            return nullptr;
        }
        return &add_launch(command, device);
    }

private:
    Planned plan_or_throw(const Command& command, std::optional<DeviceIndex> device);
    Planned plan_launch(const Command& command, DeviceIndex device);
    Planned plan_store(const Command& command, DeviceIndex device);
    Planned plan_read(const Command& command);
    Planned plan_prefetch(std::span<const Access> accesses, DeviceIndex device);
    Planned plan_host_call(const Command& command);
    Planned plan_native_call(const Command& command, DeviceIndex device);
    StepId plan_failure(const Command& command, const FailurePtr& failure);

    Step& add_launch(const Command& command, DeviceIndex device) {
        Step& step = batcher_.add(command, device, touches_);
        placement_.note_planned(command, step);
        return step;
    }
    DeviceIndex device_for(const Command& command, std::optional<DeviceIndex> given) const {
        return given ? *given : placement_.device_for(command);
    }
    DeviceIndex memory_for_host_call(const Command& command) const;
    Step& add_step(Route route, DeviceIndex device, decltype(Work::what) what);
    /// Ends a bound command whose work is in `steps`.
    StepId finish(StepIds steps);
    /// The step itself, or a join of several.
    StepId last_of(const StepIds& steps);

    const Devices& devices_;
    Window& window_;
    Transfers& transfers_;
    Residency& residency_;
    Placement& placement_;
    Batcher batcher_;
    std::vector<Touch> touches_;
};

} // namespace clmulti::detail
