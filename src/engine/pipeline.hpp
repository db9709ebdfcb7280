// Moves calls from the pending list, through the scheduler and the executor, to the devices.
#pragma once

#include "engine/bell.hpp"
#include "engine/event_owners.hpp"
#include "engine/goals.hpp"
#include "engine/head_start.hpp"
#include "engine/pending_list.hpp"
#include "engine/release_list.hpp"
#include "execute/launch/launches.hpp"

namespace clmulti::detail {

struct EngineSettings {
    SchedulerSettings scheduling;
    std::optional<std::size_t> queues_per_device;
    std::optional<std::size_t> memory_limit;
    std::filesystem::path cache_dir;
    std::filesystem::path trace_file;
    bool profiling = false;
    /// Seconds for which a pause in the calls may still be followed by more of the same burst.
    double linger = 3e-6;
    /// As Memory takes it.
    std::size_t first_slab_bytes = SIZE_MAX;

    /// Whether each command is timed, which takes an event.
    bool times_commands() const { return profiling || !trace_file.empty(); }
};

/// One lock guards the scheduler and the executor. A thread that holds it takes a *turn*: it plans
/// calls, retires the steps that have ended, starts those that can start, and serves the goals of
/// all waiting threads. Nothing slow and none of the user's code runs in a turn.
///
/// Who takes turns, and who wakes whom:
///
/// - The dispatcher takes a turn when calls have come, and keeps the lock for as long as more
///   follow. It also looks for the ends of steps when no other thread does. It sleeps on
///   `work_arrived`, which is rung by a call, by a release, by the alarm if no thread is looking,
///   and by a thread that stops waiting and leaves something to be looked after.
/// - A waiting thread takes turns whenever the lock is free, which saves it a hand-over, unless
///   the dispatcher has already begun on its calls; see dispatcher_leads(). It sleeps
///   on `progress_made`, which is rung by a turn in which a step retired, a goal was reached or
///   the thread was sent into the driver, and by the alarm.
/// - A caller takes a turn for its first long launches after the devices were idle; see HeadStart.
/// - A thread that has ended an errand takes a turn. If the lock is taken it rings the alarm.
///   After the last of a run of native tasks it waits for the lock instead.
/// - On drivers that call back promptly, the alarm is also rung when a marked step ends. There a
///   thread that waits alone is told to wait in the driver instead, and rings it when it is back.
class Pipeline {
public:
    class Lock;

    /// Seconds of a wait for which the dispatcher may go on leading; see dispatcher_leads().
    static constexpr double longest_lead = 1e-3;

    Pipeline(Engine* engine, Topology devices, const EngineSettings& chosen);
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    ~Pipeline();

    enum class Planning : std::uint8_t {
        None,
        /// For a caller, who must not be kept waiting: no call behind slow work. A driver may wait
        /// for all running kernels when it loads one, or frees memory.
        QuickCalls,
        /// The calls that have been made, as far as they fill one window.
        CallsSoFar,
        /// Also those that follow without a pause, which is how launches come to be merged.
        WholeBurst,
    };
    /// Needs the lock. It throws nothing: if a turn fails, as for lack of memory, the pipeline has
    /// broken down, and all waits throw the cause from then on.
    void take_turn(Planning planning, bool marks_all = false) noexcept;
    const std::exception_ptr& breakdown() const { return breakdown_; }

    /// While this is set, waiting threads leave their turns to the dispatcher. It is set when that
    /// begins on a burst of calls, and either may clear it. Turns are three times as slow just
    /// after they move to another core, whose cache holds nothing of the scheduler's or the
    /// driver's.
    bool dispatcher_leads() const { return dispatcher_leads_.load(std::memory_order_relaxed); }
    void set_dispatcher_leads(bool leads) {
        if (leads != dispatcher_leads()) {
            dispatcher_leads_.store(leads, std::memory_order_relaxed);
        }
    }

    Outlook outlook() const { return outlook_.load(); }
    /// Whether waiting threads see to all that the outlook calls for. One that is in the driver
    /// will be back for its own steps, but not in time to start held ones.
    bool has_waiters(Outlook outlook) const {
        return outlook.has_held_steps ? goals.any_looking() : goals.any();
    }
    /// Counts the times that `progress_made` was rung.
    std::uint64_t progress() const { return progress_.load(); }
    bool may_have_failed() const { return may_have_failed_; }
    bool is_known_good(Ticket ticket) const {
        return ticket < good_before_.load(std::memory_order_acquire);
    }
    /// Whether this thread holds the lock, or runs a task or a destructor for the pipeline.
    bool is_inside() const { return entered == this; }
    static bool is_inside_any() { return entered != nullptr; }

    /// Until another call is made, nothing more is started and nothing is torn down.
    void abandon() { abandoned_at_ = pending.tail(); }
    bool is_abandoned() const { return abandoned_at_.load() == pending.tail(); }
    /// Returns when users' objects that were let go of have been destroyed.
    void finish_disposal() { disposal_.wait_until_idle(); }

    const Topology topology;
    const EngineSettings settings;
    const PollingPolicy policy;

    // Destroyed from the bottom up: steps hold kernels and memory.
    Builder builder;
    Memory memory;
    MoveKernels move_kernels;
    BuiltForms forms;
    /// These three need the lock.
    Scheduler scheduler;
    std::unique_ptr<Timeline> timeline;
    Executor executor;

    EventOwners event_owners;
    PendingList pending;
    ReleaseList releases;
    Goals goals;
    HeadStart head_start{scheduler.devices()[fastest_of(scheduler.devices())]};
    Bell work_arrived;
    Bell progress_made;
    Alarm alarm;

private:
    void plan(Planning planning);
    bool is_window_ripe(double opened_at) const;
    const Command* next_command(Planning planning);
    bool would_devices_starve(double opened_at) const;
    void advance(bool marks_all);
    void publish_outlook(bool has_progress);
    void announce_progress();
    void run_errand(Errands::Kind kind, const Errands::Job& run, const Errands::Report& report);
    void drain_after_breakdown();

    static inline thread_local const Pipeline* entered = nullptr;

    const bool sets_alarms_;
    std::mutex own_mutex_;
    /// Shared by all pipelines when a driver cannot take two threads.
    std::mutex& mutex_;
    bool is_stalled_ = false;
    /// When the devices were given work after having none; 0 while they have none.
    double busy_since_ = 0;
    std::exception_ptr breakdown_;

    alignas(64) std::atomic<Outlook> outlook_{};
    std::atomic<bool> dispatcher_leads_ = false;
    std::atomic<std::uint64_t> progress_ = 0;
    /// All calls before this have ended well.
    std::atomic<Ticket> good_before_{};
    std::atomic<bool> may_have_failed_ = false;
    std::atomic<Ticket> abandoned_at_{Ticket{UINT64_MAX}};
    /// Threads that are blocked on the lock.
    std::atomic<int> contenders_ = 0;

    Errands errands_;
    HostThreads disposal_;
};

/// Holds a pipeline's lock.
class Pipeline::Lock {
public:
    explicit Lock(Pipeline& pipeline);
    /// Takes the lock only if it is free and no other thread is blocked on it.
    Lock(Pipeline& pipeline, std::try_to_lock_t /*tag*/);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

    explicit operator bool() const { return lock_.owns_lock(); }

private:
    void enter(Pipeline& pipeline);

    std::unique_lock<std::mutex> lock_;
    const Pipeline* outer_ = entered;
    HostThreads* outer_disposal_ = disposal_thread;
};

} // namespace clmulti::detail
