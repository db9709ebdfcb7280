#include "schedule/scheduler.hpp"

namespace clmulti::detail {

Scheduler::Scheduler(Devices devices, Allocator& allocator, const SchedulerSettings& settings)
    : devices_(std::move(devices)), ledger_(devices_), window_(ledger_),
      transfers_(devices_, allocator, window_, stats_),
      residency_(devices_, allocator, window_, transfers_, stats_),
      placement_(devices_, settings.repeatable),
      planner_(devices_, window_, transfers_, residency_, placement_, settings),
      graphs_(window_, residency_, placement_, planner_),
      lane_ran_kernels_(ledger_.lanes().size()) {
    stats_.launches_by_device.resize(devices_.size());
    ledger_.on_unblocked = [this](const Step& step) { placement_.note_unblocked(step); };
    ledger_.on_retire = [this](const Step& step) {
        if (on_retire) {
            on_retire(step);
        }
    };
}

bool Scheduler::plan(const Command& command) {
    const bool is_ordinary = !ledger_.has_failures() && !on_ticket && graphs_.is_settled();
    if (const Step* step = is_ordinary ? planner_.plan_resident_launch(command) : nullptr) {
        window_.end_ticket(step->id);
        return true;
    }
    return plan_any(command);
}

[[gnu::noinline]] bool Scheduler::plan_any(const Command& command) {
    const Planned step = plan_by_kind(command);
    if (!step) {
        return false;
    }
    if (ledger_.has_failures()) {
        report_again(*step);
    }
    if (on_ticket) {
        on_ticket(advanced(window_.first_ticket(), window_.tickets()), *step);
    }
    window_.end_ticket(*step);
    // A gate takes effect on admission, and so does all that a repeated run relies on.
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
    if (transfers_.is_congested()) {
        return std::nullopt;
    }
    // A task may block until earlier work is done, as a receive does for another rank's send. So no
    // earlier call may share a step, or queue behind one, that waits for it.
    if (std::holds_alternative<std::shared_ptr<HostCall>>(command.action)) {
        close();
    }
    return planner_.plan(command, command.device);
}

Planned Scheduler::plan_by_kind(const Command& command) {
    if (const auto* run = std::get_if<GraphRun>(&command.action)) {
        return plan_graph_run(*run);
    }
    graphs_.settle();
    if (const auto* group = std::get_if<Group>(&command.action)) {
        return plan_each(*group->commands);
    }
    if (const auto* gate = std::get_if<Gate>(&command.action)) {
        window_.gather({});
        const StepId step = window_.open(Route::Outside, the_host, make_work(*gate)).id;
        window_.exchange_gate(step);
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

Planned Scheduler::plan_graph_run(const GraphRun& run) {
    set_params(*run.graph, run.param_values);
    if (group_steps_ || !graphs_.bind(run.graph, ledger_)) {
        return plan_each(run.graph->commands);
    }
    close();
    return graphs_.add_run(*run.graph);
}

void Scheduler::release(BufferState& buffer) {
    graphs_.settle();
    placement_.forget(buffer);
    residency_.release(buffer);
}

void Scheduler::close() {
    if (window_.empty()) {
        return;
    }
    for (Step* step : ledger_.admit(window_.close())) {
        count(*step);
        admitted_.push_back(step);
    }
}

void Scheduler::forget_failures(const ByteSet& tickets_in_use) {
    constexpr std::size_t least_wear_between = 256;
    graphs_.settle();
    std::size_t effort = 0;
    ByteSet spoilers;
    const auto keep_if_failed = [&](StepId step) {
        ++effort;
        if (ledger_.failure_of(step)) {
            spoilers.add(Interval(number(step), number(step) + 1));
        }
    };
    window_.for_each_use([&](const Uses& uses) { keep_if_failed(uses.writer); });
    std::ranges::for_each(group_steps_.value_or(std::vector<StepId>()), keep_if_failed);
    effort += ledger_.forget_failures_except(std::move(spoilers), tickets_in_use);
    forget_at_ = ledger_.wear() + std::max(effort, least_wear_between);
}

void Scheduler::count(const Step& step) {
    const Launches* launches = step.launches();
    if (launches != nullptr ? !launches->kernel->is_users
                            : !std::holds_alternative<NativeWork>(step.work->what)) {
        return;
    }
    if (!lane_ran_kernels_[number(step.lane)]) {
        lane_ran_kernels_[number(step.lane)] = true;
        ++stats_.queues_used;
    }
    if (launches == nullptr) {
        return;
    }
    stats_.launches += launches->count;
    stats_.launches_by_device[to_size(step.device)] += launches->count;
    launches->kernel->counts.launches += launches->count;
    stats_.driver_launches += launches->driver_launches();
    if (launches->by_table() && launches->count > 1) {
        ++stats_.batches;
        stats_.batched_launches += launches->count;
        launches->kernel->counts.batched += launches->count;
    }
}

void Scheduler::note_started(const Step& step, double now) { placement_.note_started(step, now); }

void Scheduler::end(Step& step, const Sighting& sighting, FailurePtr failure) {
    placement_.note_ended(step, sighting);
    ledger_.end(step, std::move(failure));
    if (ledger_.live_steps() == 0) {
        placement_.note_idle();
    }
}

} // namespace clmulti::detail
