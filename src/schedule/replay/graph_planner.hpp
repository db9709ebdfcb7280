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

private:
    std::optional<Dependencies> bind(GraphState& graph, std::vector<Touch>& touches);
    StepId add_steps(GraphPlan& plan, const Dependencies& dependencies);

    const PlanningContext& context_;
    const Ledger& ledger_;
    Window& window_;
    Residency& residency_;
    const Placement& placement_;
    Merger& merger_;
};

} // namespace clmulti::detail
