#include "engine/waiter.hpp"

namespace clmulti::detail {

Waiter::Waiter(Pipeline& pipeline, std::optional<Ticket> ticket, Purpose purpose)
    : pipeline_(pipeline), goal_{.ticket = ticket,
                                 .cut_off = pipeline.pending.tail(),
                                 .only_asks = purpose == Purpose::Asking,
                                 .may_block = purpose == Purpose::Waiting} {
    pipeline_.goals.post(goal_);
}

Waiter::~Waiter() {
    pipeline_.set_dispatcher_leads(false);
    pipeline_.goals.withdraw(goal_);
    if (pipeline_.outlook().has_steps) {
        pipeline_.work_arrived.ring();
    }
}

void Waiter::await(Goal::Stage stage, double longest_seconds) {
    const double start = now();
    const double deadline = start + longest_seconds;
    while (true) {
        const std::uint64_t progress = pipeline_.progress();
        bool has_looked = false;
        bool has_planned = false;
        if (pipeline_.dispatcher_leads()) {
            // The dispatcher may have lost its core, and a long wait should take only one.
            if (now() > start + Pipeline::longest_lead) {
                pipeline_.set_dispatcher_leads(false);
            }
        } else if (const Pipeline::Lock lock{pipeline_, std::try_to_lock}) {
            const bool plans = goal_.stage < Goal::Stage::Watched;
            const Ticket head = pipeline_.pending.head();
            pipeline_.take_turn(plans ? Pipeline::Planning::CallsSoFar : Pipeline::Planning::None);
            has_looked = true;
            has_planned = head != pipeline_.pending.head();
        }
        // In this order, since a goal may be reached just after its thread was sent to the driver.
        const bool is_over = goal_.stage >= stage || now() >= deadline;
        if (goal_.is_in_driver) {
            // The next poll finds out how they ended.
            for (const cl::Event& event : std::exchange(goal_.events, {})) {
                clWaitForEvents(1, &event());
            }
            pipeline_.goals.note_return(goal_);
            pipeline_.alarm.ring();
            continue;
        }
        if (is_over) {
            return;
        }
        if (!has_planned || goal_.stage >= Goal::Stage::Watched) {
            pause(progress, has_looked && goal_.stage >= Goal::Stage::Watched);
        }
    }
}

void Waiter::pause(std::uint64_t progress_seen, bool trusts_alarm) {
    const auto has_progress = [&] { return pipeline_.progress() != progress_seen; };
    const Outlook outlook = pipeline_.outlook();
    const double time = now();
    // Held steps start no sooner than this thread looks again, so it stays alert while they move.
    since_ = outlook.has_held_steps && has_progress() ? time : since_;
    pipeline_.progress_made.pause(
        pipeline_.policy.for_waiter(time - since_, trusts_alarm && outlook.has_alarm),
        time - since_, has_progress);
}

void Waiter::throw_failure() const {
    if (is_reached() && goal_.error) {
        std::rethrow_exception(goal_.error);
    }
}

} // namespace clmulti::detail
