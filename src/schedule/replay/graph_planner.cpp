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

std::optional<Dependencies> GraphPlanner::bind(GraphState& graph, std::vector<Touch>& touches) {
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
    touches.assign(binding.touches().begin(), binding.touches().end());
    if (!graph.plan || graph.plan->epoch != residency_.epoch() || graph.plan->device != device) {
        graph.plan = make_plan(graph, touches, device, context_);
        graph.plan->epoch = residency_.epoch();
    }
    // A run may use tables that the one before it uploaded.
    window_.add(dependencies, {.step = graph.last_run});
    return dependencies;
}

std::optional<StepId> GraphPlanner::add_run(GraphState& graph) {
    // A run that follows the last one directly finds everything as that left it.
    const DeviceIndex usual = placement_.usual_device(graph);
    const bool has_failed = ledger_.has_failures() && ledger_.failure_of(graph.last_run);
    std::optional<Window::Deferred> last = usual == graph.usual_device && !has_failed
                                               ? window_.take_back(graph.last_run)
                                               : std::nullopt;
    std::vector<Touch> touches;
    std::optional<Dependencies> dependencies;
    if (last) {
        touches = std::move(last->touches);
        window_.add(dependencies.emplace(), {.step = graph.last_run, .data = true});
    } else {
        dependencies = bind(graph, touches);
    }
    if (!dependencies || !graph.plan) {
        return std::nullopt;
    }
    graph.usual_device = usual;
    graph.last_run = add_steps(*graph.plan, *dependencies);
    window_.defer({graph.last_run, std::move(touches)});
    return graph.last_run;
}

StepId GraphPlanner::add_steps(GraphPlan& plan, const Dependencies& dependencies) {
    const StepId entry =
        window_.add_step(Route::Nowhere, the_host, make_work(Join{}), dependencies).id;
    std::vector<StepId> steps{entry};
    for (StepTemplate& each : plan.steps) {
        const auto* launches = std::get_if<Launches>(each.work.get());
        if (launches != nullptr &&
            (launches->plan.empty() || merger_.is_outdated(*launches, plan.device))) {
            merger_.merge(launches_to_change(each), plan.device, true);
        }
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
        if (each.is_slow) {
            window_.note_slow(step);
        }
        steps.push_back(step.id);
    }
    return window_.join(steps).id;
}

} // namespace clmulti::detail
