#include "schedule/replay/graph_planner.hpp"

#include <clmulti/error.hpp>

namespace clmulti::detail {
namespace {

/// Whether each of the graph's commands is sure to find these same replicas, with nothing to move.
bool is_self_contained(std::span<const Touch> touches) {
    return std::ranges::all_of(touches, [](const Touch& touch) {
        const BufferState& buffer = touch.replica->buffer;
        return touch.replica->extent == buffer.whole() &&
               (buffer.anchor == nullptr || buffer.anchor == touch.replica);
    });
}

} // namespace

void GraphPlanner::keep_plan_current(GraphState& graph, std::span<const Touch> touches,
                                     DeviceIndex device) {
    if (!graph.plan || graph.plan->epoch != residency_.epoch() || graph.plan->device != device) {
        graph.plan = make_plan(graph, touches, device, context_);
        graph.plan->epoch = residency_.epoch();
    }
}

DeviceIndex GraphPlanner::prepare_at_home(GraphState& graph) {
    const DeviceIndex device = placement_.usual_device(graph);
    if (std::ranges::count(graph.possible_devices, device) == 0 ||
        !residency_.bind_at_home(graph.footprint, device, at_home_) ||
        !is_self_contained(at_home_.touches())) {
        return the_host;
    }
    keep_plan_current(graph, at_home_.touches(), device);
    return device;
}

std::optional<Dependencies> GraphPlanner::bind(GraphState& graph) {
    const DeviceIndex device = placement_.device_for(graph);
    Binding binding;
    try {
        Fit fit = Fit::Generous;
        if (device == the_host || !residency_.bind(graph.footprint, device, false, fit, binding) ||
            !is_self_contained(binding.touches())) {
            return std::nullopt;
        }
    } catch (const LostData&) {
        return std::nullopt;
    } catch (const Error&) {
        return std::nullopt;
    }
    Dependencies dependencies = window_.dependencies_of(binding.touches());
    if (dependencies.spoiled_by) {
        return std::nullopt;
    }
    residency_.finish(binding);
    keep_plan_current(graph, binding.touches(), device);
    return dependencies;
}

std::optional<StepId> GraphPlanner::add_run(GraphState& graph) {
    // A run that follows the last one directly finds everything as that left it.
    const DeviceIndex usual = placement_.usual_device(graph);
    const bool has_failed = ledger_.has_failures() && ledger_.failure_of(graph.last_run);
    std::optional<Dependencies> dependencies;
    if (graph.plan && usual == graph.usual_device && !has_failed &&
        graph.last_run != StepId::None && window_.last_deferred() == graph.last_run) {
        window_.add(dependencies.emplace(), {.step = graph.last_run, .data = true});
    } else {
        dependencies = bind(graph);
    }
    if (!dependencies) {
        return std::nullopt;
    }
    graph.usual_device = usual;
    return add_steps(graph, std::move(*dependencies));
}

StepId GraphPlanner::add_prepared_run(GraphState& graph, bool may_queue) {
    const std::span<const Touch> touches = *graph.plan->touches;
    return add_steps(graph, may_queue ? window_.dependencies_behind_deferred(touches)
                                      : window_.dependencies_of(touches));
}

void GraphPlanner::merge_if_needed(StepTemplate& step, DeviceIndex device) {
    const auto* launches = std::get_if<Launches>(step.work.get());
    if (launches != nullptr && (launches->plan.empty() || merger_.is_outdated(*launches, device))) {
        merger_.merge(launches_to_change(step), device, true);
    } else if (step.has_new_values) {
        drop_tables(launches_to_change(step));
    }
    step.has_new_values = false;
}

StepId GraphPlanner::add_steps(GraphState& graph, Dependencies dependencies) {
    GraphPlan& plan = *graph.plan;
    // A run may use tables that the one before it uploaded.
    window_.add(dependencies, {.step = graph.last_run});
    const StepId entry =
        window_.add_step(Route::Nowhere, the_host, make_work(Join{}), dependencies).id;
    Dependencies all;
    window_.add(all, {.step = entry, .data = true});
    for (StepTemplate& each : plan.steps) {
        const bool has_new_values = each.has_new_values;
        merge_if_needed(each, plan.device);
        Dependencies own;
        if (std::none_of(each.needs.begin(), each.needs.end(),
                         [](const Need& need) { return need.data; })) {
            window_.add(own, {.step = entry, .data = true});
        }
        for (Need need : each.needs) {
            need.step = advanced(entry, 1 + number(need.step));
            window_.add(own, need);
        }
        Step& step = window_.add_step(each.route, plan.device, each.work, own);
        step.repeats = true;
        step.copied_launches = has_new_values ? step.launches()->list.members.size() : 0;
        if (each.is_slow) {
            window_.note_slow(step);
        }
        window_.add(all, {.step = step.id, .data = true});
    }
    graph.last_run =
        window_.add_step(Route::Nowhere, the_host, make_work(Join{.spans_needs = true}), all).id;
    window_.defer(graph.last_run, plan.touches);
    return graph.last_run;
}

} // namespace clmulti::detail
