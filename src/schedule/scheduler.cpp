#include "schedule/scheduler.hpp"

#include "schedule/causes/sampling.hpp"

namespace clmulti::detail {

Scheduler::Scheduler(PlanningContext context)
    : context_(std::move(context)), ledger_(devices()), planner_(context_, ledger_, stats_),
      placement_(devices(), context_.settings.repeatable), merger_(devices(), context_.forms),
      graphs_(context_, ledger_, window_, planner_.residency, placement_, merger_),
      replayer_(context_, planner_, placement_, graphs_, stats_),
      lane_ran_kernels_(ledger_.lanes().size()) {
    stats_.launches_by_device.resize(devices().size());
    ledger_.on_unblocked = [this](const Step& step) { placement_.note_unblocked(step); };
    ledger_.on_retire = [this](Step& step) {
        if (on_retire) {
            on_retire(step);
        }
        planner_.recycle(step);
    };
}

bool Scheduler::plan(const Command& command) {
    // Launches that are timed one by one are planned so too.
    if (!context_.settings.mixes_launches) {
        return plan_afresh(command);
    }
    if (replayer_.hold(command)) {
        if (replayer_.is_complete()) {
            close();
        }
        return true;
    }
    const bool is_planned = plan_afresh(command);
    if (is_planned) {
        replayer_.note_planned(command);
    }
    return is_planned;
}

inline bool Scheduler::plan_afresh(const Command& command) {
    const auto* launch = std::get_if<Launch>(&command.action);
    if (launch != nullptr && !launch->share && !ledger_.has_failures() && !on_ticket) {
        const DeviceIndex device =
            command.device ? *command.device : placement_.usual_device(*launch);
        if (const Step* step =
                device != the_host ? planner_.plan_resident_launch(command, device) : nullptr) {
            placement_.note_planned(command, *step);
            window_.end_ticket(step->id);
            return true;
        }
    }
    return plan_any(command);
}

[[gnu::noinline]] bool Scheduler::plan_any(const Command& command) {
    const Planned step = plan_by_kind(command);
    if (!step) {
        return false;
    }
    report_again(*step);
    if (on_ticket) {
        on_ticket(advanced(window_.first_ticket(), window_.tickets()), *step);
    }
    window_.end_ticket(*step);
    // A gate takes effect on admission, and a graph has all the company that it needs.
    if (std::holds_alternative<Gate>(command.action) ||
        std::holds_alternative<GraphRun>(command.action)) {
        close();
    }
    return true;
}

/// A call that fails by a failure already thrown is news again.
void Scheduler::report_again(StepId id) const {
    const Step* step = window_.find(id);
    if (step != nullptr && step->failure && std::exchange(step->failure->seen, false)) {
        step->failure->listed = false;
    }
}

Planned Scheduler::plan_simple(const Command& command) {
    if (planner_.transfers.is_congested()) {
        return std::nullopt;
    }
    // A task may block until earlier work is done, as a receive does for another rank's send. So no
    // earlier call may share a step, or queue behind one, that waits for it.
    if (std::holds_alternative<std::shared_ptr<HostCall>>(command.action)) {
        close();
    }
    const bool is_placed = std::holds_alternative<Launch>(command.action) ||
                           std::holds_alternative<std::shared_ptr<NativeCall>>(command.action);
    const bool is_store = std::holds_alternative<Write>(command.action) ||
                          std::holds_alternative<Fill>(command.action) ||
                          std::holds_alternative<Copy>(command.action);
    const DeviceIndex device = !command.device && (is_placed || is_store)
                                   ? placement_.device_for(command)
                                   : command.device.value_or(the_host);
    const Planned planned = planner_.plan(command, device, fit_);
    if (!planned) {
        return std::nullopt;
    }
    fit_ = Fit::Generous;
    if (const Step* step = window_.find(*planned); is_placed && step->route != Route::Nowhere) {
        placement_.note_planned(command, *step);
    }
    return planned;
}

Planned Scheduler::plan_by_kind(const Command& command) {
    if (const auto* run = std::get_if<GraphRun>(&command.action)) {
        set_params(*run->graph, run->param_values);
        const Planned whole = group_steps_ ? std::nullopt : graphs_.add_run(*run->graph);
        if (!whole) {
            return plan_each(run->graph->commands);
        }
        placement_.note_planned(*run->graph);
        return whole;
    }
    if (const auto* group = std::get_if<Group>(&command.action)) {
        return plan_each(*group->commands);
    }
    if (const auto* gate = std::get_if<Gate>(&command.action)) {
        const StepId step =
            window_
                .add_step(Route::Outside, the_host, make_work(*gate), window_.dependencies_of({}))
                .id;
        window_.set_gate(step);
        return step;
    }
    return plan_simple(command);
}

Planned Scheduler::plan_each(std::span<const Command> commands) {
    std::vector<StepId>& steps = group_steps_ ? *group_steps_ : group_steps_.emplace();
    for (const Command& command : commands.subspan(steps.size())) {
        const Planned step = plan_simple(command);
        if (!step) {
            return std::nullopt;
        }
        steps.push_back(*step);
    }
    const StepId all = window_.join(steps).id;
    group_steps_.reset();
    return all;
}

void Scheduler::release(BufferState& buffer) {
    replayer_.forget(buffer);
    placement_.forget(buffer);
    planner_.residency.release(buffer);
}

void Scheduler::close() {
    replayer_.let_go();
    if (window_.empty()) {
        return;
    }
    ClosedWindow closed = window_.close();
    for (const auto& step : closed.steps) {
        if (auto* launches = std::get_if<Launches>(step->work.get())) {
            if (launches->plan.empty()) {
                merger_.merge(*launches, step->device, false);
            }
            merger_.note_admitted(*launches);
            if (launches->has_guesses) {
                window_.note_slow(*step);
            }
        }
    }
    for (Step* step : ledger_.admit(std::move(closed))) {
        count(*step);
        admitted_.push_back(step);
    }
}

void Scheduler::forget_failures(const ByteSet& tickets_in_use) {
    constexpr std::size_t least_wear_between = 256;
    std::size_t effort = 0;
    ByteSet spoilers;
    const auto keep_if_failed = [&](StepId step) {
        ++effort;
        if (ledger_.failure_of(step)) {
            spoilers.add(Interval(number(step), number(step) + 1));
        }
    };
    window_.for_each_use([&](const Uses& uses) { keep_if_failed(step_in(uses.writer)); });
    keep_if_failed(window_.gate());
    std::ranges::for_each(group_steps_.value_or(std::vector<StepId>()), keep_if_failed);
    effort += ledger_.forget_failures_except(std::move(spoilers), tickets_in_use);
    forget_at_ = ledger_.wear() + std::max(effort, least_wear_between);
}

void Scheduler::count(const Step& step) {
    const Launches* launches = step.launches();
    const auto is_users = [](const LaunchList::Kernel& kernel) { return kernel.state->is_users; };
    if (launches != nullptr ? std::ranges::none_of(launches->list.kernels, is_users)
                            : !std::holds_alternative<NativeWork>(*step.work)) {
        return;
    }
    if (!lane_ran_kernels_[number(step.lane)]) {
        lane_ran_kernels_[number(step.lane)] = true;
        ++stats_.queues_used;
    }
    if (launches == nullptr) {
        return;
    }
    for (const LaunchList::Kernel& kernel : launches->list.kernels) {
        kernel.state->counts += kernel.counts;
        if (kernel.counts.merged > 0 &&
            kernel.work_items > kernel.counts.launches * kernel.state->most_items_merged) {
            kernel.state->most_items_merged =
                static_cast<std::size_t>(1 + kernel.work_items / kernel.counts.launches);
        }
        if (is_users(kernel)) {
            stats_.launches += kernel.counts.launches;
            stats_.launches_by_device[to_size(step.device)] += kernel.counts.launches;
            stats_.batched_launches += kernel.counts.merged;
            note_causes(step, kernel, ledger_);
        }
    }
    for (const DriverLaunch& launch : launches->plan) {
        const auto* lone = std::get_if<Lone>(&launch);
        if (lone == nullptr ||
            launches->list.kernel_of(launches->list.members[lone->member]).is_users) {
            count(launch);
        }
    }
}

void Scheduler::count(const DriverLaunch& launch) {
    const auto* merged = std::get_if<Merged>(&launch);
    ++stats_.driver_launches;
    stats_.batches += merged != nullptr && merged->members.size() > 1 ? 1 : 0;
    if (merged != nullptr && !merged->is_batch()) {
        constexpr std::array by_way{&Stats::fused_side_by_side, &Stats::fused_by_element,
                                    &Stats::fused_by_group, &Stats::fused_by_counters};
        ++(stats_.*by_way.at(static_cast<std::size_t>(merged->way)));
    }
}

void Scheduler::note_started(Step& step, double now) {
    step.started_at = now;
    step.started_at_once = step.unretired_needs == 0 && step.lane != LaneIndex::None &&
                           ledger_.lanes()[step.lane].ended + 1 == step.position;
    placement_.note_started(step, now);
    replayer_.note_started(step, now);
}

void Scheduler::end(Step& step, const Sighting& sighting, FailurePtr failure) {
    merger_.note_ended(step, sighting, failure || step.failure);
    placement_.note_ended(step, sighting);
    ledger_.end(step, std::move(failure));
    if (ledger_.live_steps() == 0) {
        placement_.note_idle();
        replayer_.note_idle();
        merger_.note_idle(sighting);
    }
}

} // namespace clmulti::detail
