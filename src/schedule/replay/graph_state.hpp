// A recorded graph: its commands, and the steps worked out from them.
#pragma once

#include "schedule/order/window.hpp"

namespace clmulti::detail {

/// Where a Param's value goes.
struct ParamSite {
    std::size_t command = 0;
    std::size_t word = 0;
    /// In GraphRun::param_values.
    std::size_t first_value = 0;
    std::size_t word_count = 0;
};

struct StepTemplate {
    Route route = Route::Nowhere;
    std::shared_ptr<Work> work;
    /// Their ids are positions in GraphPlan::steps.
    Needs needs;
    bool is_slow = false;
    /// Argument values have changed since its last run, so the tables of that run are of no use.
    bool has_new_values = false;
};

struct GraphPlan {
    struct Row {
        std::size_t step = 0;
        std::size_t first_word = 0;
    };

    /// Of the Residency, for whose addresses the plan holds.
    std::uint64_t epoch = 0;
    DeviceIndex device{};
    /// The footprint, bound.
    std::shared_ptr<const std::vector<Touch>> touches{};
    std::vector<StepTemplate> steps{};
    /// For each command that is a launch: where its argument words lie.
    std::vector<Row> rows{};
};

/// Once it has been run, only the scheduler touches it.
struct GraphState {
    /// Neither groups nor graph runs.
    std::vector<Command> commands;
    std::vector<ParamSite> sites;
    /// The values that the commands and the plan hold now.
    std::vector<Word> param_values;

    /// The devices that could run it all. While placement would use none of them, or several, each
    /// run plans the commands anew.
    std::vector<DeviceIndex> possible_devices;
    /// For each kernel, the largest of its launches that name no device.
    std::vector<LaunchSize> unplaced;
    /// All that the commands touch, merged, in the order of the buffers' ids. A rectangle counts as
    /// the whole range that it spans.
    std::vector<Access> footprint;
    std::optional<GraphPlan> plan;
    StepId last_run = StepId::None;
    /// What Placement::usual_device() said for that run.
    DeviceIndex usual_device = the_host;
};

} // namespace clmulti::detail
