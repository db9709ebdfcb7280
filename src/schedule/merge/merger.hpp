// Turns the launches of a step into as few driver launches as pays.
#pragma once

#include "schedule/merge/fusions.hpp"
#include "schedule/model/step.hpp"

namespace clmulti::detail {

/// It goes through a step's launches level by level, a *level* being those of one depth. Levels
/// that one fused form can run become one driver launch, in the way that is estimated to take the
/// least time. In the levels that are left, launches of one kernel become a batch.
class Merger {
public:
    Merger(const Devices& devices, KernelForms& forms)
        : devices_(devices), forms_(forms), fusions_(forms) {}

    /// Makes the plan. One that `repeats` is worth more thought.
    void merge(Launches& launches, DeviceIndex device, bool repeats);
    /// Whether merge() would now make another plan.
    bool is_outdated(const Launches& launches, DeviceIndex device);

    /// The step is about to run.
    void note_admitted(const Launches& launches);
    /// Learns from how long the step took.
    void note_ended(const Step& step, const Sighting& sighting, bool has_failed);
    /// That end left no step in flight.
    void note_idle(const Sighting& sighting) { fusions_.note_idle(sighting); }
    Fusions& fusions() { return fusions_; }

private:
    class Pass;

    const Devices& devices_;
    KernelForms& forms_;
    Fusions fusions_;
};

} // namespace clmulti::detail
