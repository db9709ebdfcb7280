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

/// Gives one of the graph's launches these argument words, from `first` on. Runs in flight keep the
/// old ones.
void set_words(GraphState& graph, std::size_t command, std::size_t first,
               std::span<const Word> values);
/// The same for the values of all its Params.
void set_params(GraphState& graph, const std::vector<Word>& values);

/// The step's launches, which no run in flight shares.
Launches& launches_to_change(StepTemplate& step);

} // namespace clmulti::detail
