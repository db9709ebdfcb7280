// How long a thread pauses between two looks at the devices. It reads no clock: times are given.
#pragma once

#include <cstdint>

namespace clmulti::detail {

struct Pause {
    enum class Kind : std::uint8_t {
        /// Keeps the core, and looks again at once.
        Spin,
        /// Sleeps and cannot be woken, so callers pay nothing for waking it.
        Nap,
        /// Sleeps until woken, and for `seconds` at most.
        Sleep,
        /// Sleeps until woken.
        SleepForGood,
    };
    Kind kind = Kind::Spin;
    double seconds = 0;
};

/// What the pipeline looked like when its lock was last given up.
struct alignas(4) Outlook {
    bool has_steps = false;
    /// Some step cannot start until another is seen to end.
    bool has_held_steps = false;
    /// The next call cannot be planned until steps have retired.
    bool is_stalled = false;
    /// Looking will find nothing until the alarm rings.
    bool has_alarm = false;

    friend bool operator==(const Outlook&, const Outlook&) = default;
};

/// A short wait should end within a microsecond, and a long one should leave the core to others. So
/// threads spin at first, and then sleep for a small share of the time that they have waited.
class PollingPolicy {
public:
    /// Where kernels run on the host's cores, spinning and each look take time from them.
    explicit PollingPolicy(bool shares_host_cores) : may_spin_(!shares_host_cores) {}

    bool may_spin() const { return may_spin_; }

    /// For a thread that has waited this long for work to end.
    Pause for_waiter(double waited, bool has_alarm) const;

    struct DispatcherView {
        Outlook outlook;
        bool has_waiters = false;
        /// Seconds since the last call, and since the last call or end of a step.
        double since_call = 0;
        double since_change = 0;
        /// The last calls were planned by a thread that waited for them.
        bool was_not_needed = false;
    };
    /// Whether the dispatcher must look for the ends of steps, since others depend on them and no
    /// waiting thread is looking.
    static bool is_urgent(const DispatcherView& view) {
        return view.outlook.is_stalled || (view.outlook.has_held_steps && !view.has_waiters);
    }
    /// Whether it should look now, having last looked this long ago.
    static bool is_due(const DispatcherView& view, double since_look);
    /// Whether it should mark the end of all steps, so that they retire though nobody waits.
    static bool should_mark(const DispatcherView& view);
    Pause for_dispatcher(const DispatcherView& view) const;

private:
    double share_of(double waited) const;

    bool may_spin_;
};

} // namespace clmulti::detail
