// Runs a graph as one large command whose steps are worked out once.
#pragma once

#include "schedule/data/residency.hpp"
#include "schedule/merge/merger.hpp"
#include "schedule/placement/placement.hpp"
#include "schedule/replay/graph_plan.hpp"

namespace clmulti::detail {

class GraphPlanner {
public:
    GraphPlanner(const PlanningContext& context, const Ledger& ledger, Window& window,
                 Residency& residency, const Placement& placement, Merger& merger)
        : context_(context), ledger_(ledger), window_(window), residency_(residency),
          placement_(placement), merger_(merger) {}

    /// Makes the graph's data present, and adds the steps of one run to the window. Nothing if that
    /// cannot be done at once, or would meet failed data: its commands must then be planned one by
    /// one.
    std::optional<StepId> add_run(GraphState& graph);
    /// If placement has a usual device for the graph and all its data is there, makes sure that it
    /// has a plan and returns that device. Otherwise returns the host.
    DeviceIndex prepare_at_home(GraphState& graph);
    /// Adds a run of a graph that was prepared so, if no command has been planned since and nothing
    /// has failed. One that `may_queue` simply follows the runs just before it, which spares
    /// finding out whether it needs them.
    StepId add_prepared_run(GraphState& graph, bool may_queue);

private:
    void keep_plan_current(GraphState& graph, std::span<const Touch> touches, DeviceIndex device);
    std::optional<Dependencies> bind(GraphState& graph);
    StepId add_steps(GraphState& graph, Dependencies dependencies);
    void merge_if_needed(StepTemplate& step, DeviceIndex device);

    const PlanningContext& context_;
    const Ledger& ledger_;
    Window& window_;
    Residency& residency_;
    const Placement& placement_;
    Merger& merger_;
    /// Kept for its memory.
    Binding at_home_;
};

} // namespace clmulti::detail
