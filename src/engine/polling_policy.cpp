#include "engine/polling_policy.hpp"

#include <algorithm>

namespace clmulti::detail {
namespace {

/// Sleeping would make a shorter wait noticeably longer.
constexpr double longest_waiter_spin = 4e-3;
/// Also how long an alarm is trusted: some drivers do not ring for a command that fails.
constexpr double longest_sleep = 10e-3;

/// Calls come in bursts, so after one the dispatcher watches for the next: by spinning, and then
/// between naps. It goes on watching while a thread waits, as that thread will soon call again.
constexpr double longest_dispatcher_spin = 1e-3;
constexpr double longest_watch = 5e-3;
constexpr double longest_watch_of_a_wait = 20e-3;
constexpr double longest_watch_beside_kernels = 150e-6;
constexpr double watch_nap = 40e-6;
/// Beside kernels each waking takes a core from them. So while callers plan their own calls, the
/// dispatcher looks in only this often, and they do not wake it.
constexpr double nap_when_not_needed = 1e-3;

/// Work that nobody waits for is looked at no more often than this, and marked once calls stop.
constexpr double idle_look_interval = 1e-3;
constexpr double quiet_before_marking = 10e-3;
constexpr double longest_idle_sleep = 0.1;

} // namespace

double PollingPolicy::share_of(double waited) const {
    return may_spin_ ? std::clamp(waited / 128, 10e-6, longest_sleep)
                     : std::clamp(waited / 24, 20e-6, longest_sleep);
}

Pause PollingPolicy::for_waiter(double waited, bool has_alarm) const {
    if (may_spin_ && waited < longest_waiter_spin) {
        return {};
    }
    return {Pause::Kind::Sleep, has_alarm ? longest_sleep : share_of(waited)};
}

bool PollingPolicy::is_due(const DispatcherView& view, double since_look) {
    // A thread that waits in the driver retires nothing, and another runtime may be waiting for
    // that.
    const double interval = view.has_waiters ? longest_idle_sleep : idle_look_interval;
    return is_urgent(view) || (view.outlook.has_steps && since_look > interval);
}

bool PollingPolicy::should_mark(const DispatcherView& view) {
    return !view.has_waiters && view.since_call > quiet_before_marking;
}

Pause PollingPolicy::for_dispatcher(const DispatcherView& view) const {
    const bool must_look = is_urgent(view) && !view.outlook.has_alarm;
    // When work has just ended, more calls are likely to follow.
    const double calm = must_look || !view.outlook.has_steps ? view.since_change : view.since_call;
    if (may_spin_ && calm < longest_dispatcher_spin) {
        return {};
    }
    if (!may_spin_ && view.was_not_needed && !is_urgent(view) && view.since_call < longest_watch) {
        return {Pause::Kind::Nap, nap_when_not_needed};
    }
    if (calm < (may_spin_ ? longest_watch : longest_watch_beside_kernels) ||
        (may_spin_ && view.has_waiters && view.since_call < longest_watch_of_a_wait)) {
        return {Pause::Kind::Nap, must_look ? share_of(view.since_change) : watch_nap};
    }
    if (view.outlook.has_held_steps || view.outlook.is_stalled) {
        return {Pause::Kind::Sleep, must_look ? share_of(view.since_change) : longest_sleep};
    }
    if (!view.outlook.has_steps) {
        return {Pause::Kind::SleepForGood};
    }
    return {Pause::Kind::Sleep,
            std::clamp(view.since_change / 8, may_spin_ ? idle_look_interval : quiet_before_marking,
                       longest_idle_sleep)};
}

} // namespace clmulti::detail
