// The scheduler: commands go in, in program order, and steps come out, with lanes and waits.
#pragma once

#include "schedule/replay/replayer.hpp"

namespace clmulti::detail {

/// It calls no driver and reads no clock. One thread at a time may use it.
class Scheduler {
public:
    explicit Scheduler(PlanningContext context);

    /// Adds the next command in program order to the open window. False means that it must be
    /// offered again after a close() and once steps have retired.
    bool plan(const Command& command);
    /// Called in program order, when no command names the buffer any more.
    void release(BufferState& buffer);

    /// Says that the program waits after the commands so far, whose window has been closed.
    void note_wait() { replayer_.note_wait(); }
    /// Launches that have been taken, but are not in the window until it closes; see Replayer.
    std::size_t held_launches() const { return replayer_.held(); }

    /// Admits the open window. Its steps join take_steps().
    void close();
    /// Admitted steps that have work, each after those it needs.
    bool has_steps() const { return !admitted_.empty(); }
    std::vector<Step*> take_steps() { return std::exchange(admitted_, {}); }

    /// A failure is remembered for as long as data that it spoiled, or an Event of its call, may
    /// exist. Finding out takes a look at everything, so it is done when enough has happened to pay
    /// for that. The window must be empty.
    bool should_forget_failures() const {
        return ledger_.remembers_failures() && ledger_.wear() >= forget_at_;
    }
    void forget_failures(const ByteSet& tickets_in_use);

    /// The executor reports here when it hands a step over and when it finds it ended.
    void note_started(Step& step, double now);
    void end(Step& step, const Sighting& sighting, FailurePtr failure = {});
    /// Observers: of each step as it retires, and of the step that each ticket ends with.
    std::function<void(const Step&)> on_retire;
    std::function<void(Ticket, StepId)> on_ticket;

    const PerDevice<double>& shares(KernelState& kernel) const { return placement_.shares(kernel); }
    const Placement& placement() const { return placement_; }

    const Devices& devices() const { return context_.devices; }
    const Window& window() const { return planner_.window; }
    Fusions& fusions() { return merger_.fusions(); }
    Ledger& ledger() { return ledger_; }
    const Stats& stats() const { return stats_; }

private:
    bool plan_afresh(const Command& command);
    bool plan_any(const Command& command);
    Planned plan_by_kind(const Command& command);
    Planned plan_simple(const Command& command);
    void report_again(StepId id) const;
    Planned plan_each(std::span<const Command> commands);
    void count(const Step& step);
    void count(const DriverLaunch& launch);

    const PlanningContext context_;
    Stats stats_;
    Ledger ledger_;
    Planner planner_;
    Window& window_ = planner_.window;
    Placement placement_;
    Merger merger_;
    GraphPlanner graphs_;
    Replayer replayer_;
    /// Of the command that is being planned, from one try to the next.
    Fit fit_ = Fit::Generous;
    std::uint64_t forget_at_ = 0;
    std::vector<Step*> admitted_;
    std::vector<bool> lane_ran_kernels_;
    /// Of a group or graph that is being planned command by command: one step for each so far.
    std::optional<std::vector<StepId>> group_steps_;
};

} // namespace clmulti::detail
