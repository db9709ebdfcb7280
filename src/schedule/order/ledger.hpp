// The steps in flight: what each waits for, when it retires, and what its failure spoils.
#pragma once

#include "schedule/model/intervals.hpp"
#include "schedule/model/stamp.hpp"
#include "schedule/order/hazard_map.hpp"
#include "schedule/order/lanes.hpp"

#include <deque>
#include <map>

namespace clmulti::detail {

/// The steps of a closed window, each after those it needs, and the step of each of its tickets.
struct ClosedWindow {
    std::vector<std::unique_ptr<Step>> steps;
    Ticket first_ticket{};
    std::vector<StepId> step_of_ticket;
};

/// A step retires when it has ended and all that it needs has retired; only then is its outcome
/// certain. Nothing is remembered of steps that retired well.
class Ledger final : public Progress {
public:
    explicit Ledger(const Devices& devices) : lanes_(devices) {}

    /// Called for each step just before it is destroyed.
    std::function<void(Step&)> on_retire;
    /// Called for a step that has been issued and has not ended, when all it needs has retired.
    std::function<void(const Step&)> on_unblocked;

    /// Gives the steps their lanes and waits, and returns those that have work, in order.
    std::vector<Step*> admit(ClosedWindow window);
    /// The step will not run, and neither will any that needs its results and has not started.
    void fail(Step& step, const FailurePtr& failure);
    /// Steps of one lane end in order. The step may be destroyed by this call.
    void end(Step& step, FailurePtr failure = {});

    Step* find(StepId id) const {
        const std::uint64_t index = number(id) - number(oldest_id_);
        return index < steps_.size() ? steps_[index].get() : nullptr;
    }
    /// For a ticket of an admitted window: its step, or null once that has retired.
    Step* find(Ticket ticket) const;
    FailurePtr failure_of(StepId id) const;
    FailurePtr failure_of(Ticket ticket) const;
    /// The oldest failure that nobody has seen, now marked as seen.
    FailurePtr take_unseen_failure();

    /// Every step below this has retired.
    StepId oldest_id() const { return oldest_id_; }
    /// The id after those of all admitted steps.
    StepId next_id() const { return next_id_; }
    bool has_failures() const { return has_failures_; }
    /// Also true while only an Event, or a wait for all, could still meet a failure.
    bool remembers_failures() const {
        return has_failures_ || !failed_tickets_.empty() || !unseen_.empty();
    }
    /// Counts admitted calls, and failures several times over: how much there may be to forget.
    std::uint64_t wear() const { return wear_; }
    /// Forgets the failures of all retired steps and calls but these, and returns about how many
    /// things it had to look at.
    std::size_t forget_failures_except(ByteSet steps, const ByteSet& tickets);
    std::uint64_t retired_steps() const { return retired_steps_; }
    std::size_t live_steps() const { return live_steps_; }
    /// Every call before this has retired, if it has been admitted.
    std::optional<Ticket> oldest_ticket() const {
        return windows_.empty() ? std::nullopt : std::optional(windows_.begin()->first);
    }
    std::size_t live_tickets() const { return live_tickets_; }
    /// The sum of Step::copied_launches over the live steps.
    std::size_t live_copies() const { return live_copies_; }
    const Lanes& lanes() const { return lanes_; }

    bool is_history(Stamp stamp) const override;
    void prune(Readers& readers) const override;

private:
    struct LiveWindow {
        std::vector<StepId> step_of_ticket;
        std::size_t live_steps = 0;
    };

    void link(Step& step);
    void add_wait(Step& step, const Need& need, const Step& earlier, bool is_behind_join = false);
    StepId step_of(Ticket ticket) const;
    void retire_from(Step& first);
    void record_outcome(Step& step);
    void leave_window(Ticket first_ticket);

    Lanes lanes_;
    /// By id, from the oldest; null once retired.
    std::deque<std::unique_ptr<Step>> steps_;
    std::size_t live_steps_ = 0;
    std::map<Ticket, LiveWindow> windows_;
    StepId oldest_id_{1};
    StepId next_id_{1};
    std::size_t live_tickets_ = 0;
    std::size_t live_copies_ = 0;
    std::uint64_t retired_steps_ = 0;
    std::uint64_t wear_ = 0;
    bool has_failures_ = false;
    FailureMap failed_steps_;
    FailureMap failed_tickets_;
    std::deque<FailurePtr> unseen_;
    /// The steps behind the `waits` of the step being linked.
    std::vector<const Step*> before_;
};

} // namespace clmulti::detail
