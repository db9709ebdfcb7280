// What is worked out from a graph's commands, ahead of its runs.
#pragma once

#include "schedule/planner.hpp"
#include "schedule/replay/graph_state.hpp"

namespace clmulti::detail {

/// Works out the graph's possible devices and its footprint from its commands.
void analyse_graph(GraphState& graph, const Devices& devices);

/// Plans the commands in a window of their own, for the replicas that `touches` name.
GraphPlan make_plan(const GraphState& graph, std::span<const Touch> touches, DeviceIndex device,
                    const PlanningContext& context);

/// Writes the values into the graph's commands and plan. Runs in flight keep the old ones.
void set_params(GraphState& graph, const std::vector<Word>& values);

/// The step's launches, which no run in flight shares, to be changed and merged again.
Launches& launches_to_change(StepTemplate& step);

} // namespace clmulti::detail
