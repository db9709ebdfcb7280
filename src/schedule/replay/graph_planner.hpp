// Runs a graph as one large command whose steps are worked out once.
#pragma once

#include "schedule/planner.hpp"
#include "schedule/replay/graph_state.hpp"

namespace clmulti::detail {

/// Works out the graph's possible devices and its footprint from its commands.
void analyse_graph(GraphState& graph, const Devices& devices);

/// Writes the values into the graph's commands and plan. Runs in flight keep the old ones.
void set_params(GraphState& graph, const std::vector<Word>& values);

class GraphPlanner {
public:
    GraphPlanner(Window& window, Residency& residency, Placement& placement, Planner& planner)
        : window_(window), residency_(residency), placement_(placement), planner_(planner) {}

    /// Makes the footprint present. False when that cannot be done at once, or would meet failed
    /// data; all is then settled, and the commands must be planned one by one.
    bool bind(const std::shared_ptr<GraphState>& graph, const Ledger& ledger);
    /// Adds the steps of the bound graph to the window, which must be empty.
    StepId add_run(GraphState& graph);

    /// Must precede any other use of buffers. A graph that is run again and again waits only for
    /// its last run, so its footprint is recorded only when something else comes along.
    bool is_settled() const { return !unrecorded_; }
    void settle() {
        if (unrecorded_) {
            record_last_run();
        }
    }

private:
    void record_last_run();
    void make_plan(GraphState& graph);

    Window& window_;
    Residency& residency_;
    Placement& placement_;
    Planner& planner_;
    std::vector<Touch> touches_;
    /// Of the bound graph.
    DeviceIndex device_{};
    DeviceIndex usual_device_{};
    std::shared_ptr<GraphState> unrecorded_;
    StepId last_run_ = StepId::None;
};

} // namespace clmulti::detail
