#include "engine/dispatcher.hpp"

namespace clmulti::detail {

using Planning = Pipeline::Planning;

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
            // A caller that goes on to wait plans its calls itself, which is sooner.
            const bool is_taken_over = spin_until(Pipeline::linger, [&] {
                return pipeline_.pending.announced_head() >= tail_ &&
                       !pipeline_.releases.has_arrivals();
            });
            if (!is_taken_over && (!try_turn(Planning::WholeBurst, false) ||
                                   pipeline_.pending.announced_head() < tail_)) {
                std::this_thread::yield();
            }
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
    return {pipeline_.outlook(), pipeline_.goals.any(), time - called_at_, time - changed_at_};
}

bool Dispatcher::has_calls_to_plan() const {
    return (pipeline_.pending.announced_head() < tail_ && !pipeline_.outlook().is_stalled) ||
           pipeline_.releases.has_arrivals();
}

bool Dispatcher::is_alarm_unanswered() const {
    return pipeline_.alarm.has_rung() && !pipeline_.goals.any() && pipeline_.outlook().has_steps;
}

bool Dispatcher::try_turn(Planning planning, bool marks_all) {
    const Pipeline::Lock lock(pipeline_, std::try_to_lock);
    if (lock) {
        pipeline_.take_turn(planning, marks_all);
    }
    return static_cast<bool>(lock);
}

void Dispatcher::rest(const PollingPolicy::DispatcherView& view) {
    const Pause pause = pipeline_.policy.for_dispatcher(view);
    if (pause.kind == Pause::Kind::Spin && !PollingPolicy::is_urgent(view)) {
        // Each look at the pending list takes a cache line from the caller.
        spin_until(Pipeline::linger / 2, [] { return false; });
    }
    pipeline_.work_arrived.pause(pause, 0, [&] {
        return stopping_ || pipeline_.pending.tail() != tail_ || has_calls_to_plan() ||
               pipeline_.outlook() != view.outlook || pipeline_.goals.any() != view.has_waiters ||
               is_alarm_unanswered() ||
               (view.outlook.is_stalled && pipeline_.progress() != progress_);
    });
}

} // namespace clmulti::detail
