#include "engine/dispatcher.hpp"

namespace clmulti::detail {

using Planning = Pipeline::Planning;

namespace {

/// A caller that goes on to wait plans its calls itself, which is sooner, so it is given this long.
/// If it did so last time, all that it needs is in its cache, and it gets longer.
constexpr double patience_with_caller = 3e-6;
constexpr double patience_with_waiter = 10e-6;

} // namespace

Dispatcher::~Dispatcher() {
    stopping_ = true;
    pipeline_.work_arrived.ring();
    thread_.join();
}

void Dispatcher::run() {
    while (!stopping_) {
        const double time = now();
        const PollingPolicy::DispatcherView view = look_around(time);
        if (pipeline_.is_abandoned()) {
            pipeline_.work_arrived.pause({Pause::Kind::SleepForGood}, 0,
                                         [&] { return stopping_ || !pipeline_.is_abandoned(); });
        } else if (has_calls_to_plan()) {
            plan_calls();
        } else if (pipeline_.dispatcher_leads() && view.has_waiters &&
                   view.since_call < Pipeline::longest_lead) {
            try_turn(Planning::CallsSoFar, false);
            relax_after(view.since_call);
        } else if (!is_alarm_unanswered() && !PollingPolicy::is_due(view, time - polled_at_)) {
            rest(view);
        } else if (try_turn(Planning::CallsSoFar, PollingPolicy::should_mark(view))) {
            polled_at_ = time;
            // Steps that retired in this turn may have ended a stall.
            if (!view.outlook.is_stalled || pipeline_.progress() == progress_) {
                rest(look_around(now()));
            }
        } else {
            std::this_thread::yield();
        }
    }
}

PollingPolicy::DispatcherView Dispatcher::look_around(double time) {
    if (const Ticket tail = pipeline_.pending.tail(); std::exchange(tail_, tail) != tail) {
        called_at_ = changed_at_ = polled_at_ = time;
    }
    if (const std::uint64_t count = pipeline_.progress();
        std::exchange(progress_, count) != count) {
        changed_at_ = time;
    }
    const Outlook outlook = pipeline_.outlook();
    return {outlook, pipeline_.has_waiters(outlook), time - called_at_, time - changed_at_,
            pipeline_.pending.announced_head() != planned_to_};
}

bool Dispatcher::has_calls_to_plan() const {
    return (pipeline_.pending.announced_head() < tail_ && !pipeline_.outlook().is_stalled) ||
           pipeline_.releases.has_arrivals();
}

void Dispatcher::plan_calls() {
    const bool may_lead = pipeline_.policy.may_spin();
    const Ticket head = pipeline_.pending.announced_head();
    const double patience =
        may_lead && head != planned_to_ ? patience_with_waiter : patience_with_caller;
    const auto is_taken_over = [&] {
        return pipeline_.pending.announced_head() >= tail_ && !pipeline_.releases.has_arrivals();
    };
    // Nor does it cut in between the turns in which a waiting thread plans its calls.
    const auto is_planned_by_waiter = [&] {
        return may_lead && pipeline_.goals.cut_off() != Goals::no_cut_off &&
               pipeline_.pending.announced_head() < tail_;
    };
    const bool leads = pipeline_.dispatcher_leads();
    if (!leads && spin_until(patience, is_taken_over)) {
        return;
    }
    if ((!leads && is_planned_by_waiter()) || !try_turn(Planning::WholeBurst, false) ||
        pipeline_.pending.announced_head() == head) {
        std::this_thread::yield();
    }
}

bool Dispatcher::is_alarm_unanswered() const {
    return pipeline_.alarm.has_rung() && !pipeline_.goals.any_looking() &&
           pipeline_.outlook().has_steps;
}

bool Dispatcher::try_turn(Planning planning, bool marks_all) {
    const Pipeline::Lock lock(pipeline_, std::try_to_lock);
    if (lock) {
        // With a goal posted and no lead, a waiting thread is taking the turns.
        if (planning == Planning::WholeBurst && pipeline_.policy.may_spin() &&
            !pipeline_.goals.any() && pipeline_.pending.head() < tail_) {
            pipeline_.set_dispatcher_leads(true);
        }
        const Ticket head = pipeline_.pending.head();
        pipeline_.take_turn(planning, marks_all);
        planned_to_ = pipeline_.pending.head() != head ? pipeline_.pending.head() : planned_to_;
    }
    return static_cast<bool>(lock);
}

void Dispatcher::rest(const PollingPolicy::DispatcherView& view) {
    const Pause pause = pipeline_.policy.for_dispatcher(view);
    if (pause.kind != Pause::Kind::Spin) {
        pipeline_.set_dispatcher_leads(false);
    } else if (!PollingPolicy::is_urgent(view)) {
        // Each look at the pending list takes a cache line from the caller.
        spin_until(patience_with_caller / 2,
                   [&] { return pipeline_.dispatcher_leads() && pipeline_.goals.any(); });
    }
    pipeline_.work_arrived.pause(pause, 0, [&] {
        return stopping_ || pipeline_.pending.tail() != tail_ || has_calls_to_plan() ||
               pipeline_.outlook() != view.outlook ||
               pipeline_.has_waiters(view.outlook) != view.has_waiters || is_alarm_unanswered() ||
               (view.outlook.is_stalled && pipeline_.progress() != progress_);
    });
}

} // namespace clmulti::detail
