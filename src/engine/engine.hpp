// The running part of a runtime: the pending list, and the threads that drain it and wait on it.
#pragma once

#include "engine/pending_list.hpp"
#include "engine/release_list.hpp"
#include "engine/signal.hpp"
#include "execute/executor.hpp"
#include "execute/host_threads.hpp"
#include "platform/process.hpp"

namespace clmulti::detail {

struct EngineSettings {
    SchedulerSettings scheduling;
    std::optional<std::size_t> queues_per_device;
    std::optional<std::size_t> memory_limit;
    std::filesystem::path cache_dir;
    std::filesystem::path trace_file;
    bool profiling = false;
};

/// One lock guards the scheduler and the executor. Whoever holds it moves work along: the
/// dispatcher thread as a rule, but a thread that waits does it itself, which saves a hand-over.
/// Submitting takes no lock. Every member may be called from any thread.
class Engine final : public ExitListener {
public:
    static std::shared_ptr<Engine> start(Topology topology, const EngineSettings& settings);

    const Topology& topology() const { return topology_; }
    const Devices& devices() const { return scheduler_.devices(); }
    const EngineSettings& settings() const { return settings_; }
    Builder& builder() { return builder_; }
    MoveKernels& move_kernels() { return move_kernels_; }
    const Memory& memory() const { return memory_; }

    /// Takes the next place in program order, blocking while the pending list is full. The ticket
    /// must then be published, whatever happens.
    Ticket claim() {
        refuse_if_unusable();
        const Ticket ticket = pending_.claim();
        if (!pending_.has_room(ticket)) {
            wait_for_room(ticket);
        }
        return ticket;
    }
    Command& command(Ticket ticket) { return pending_.command(ticket); }
    void publish(Ticket ticket) {
        pending_.publish(ticket);
        work_arrived_.notify();
    }

    /// Lets go of something once the calls made so far have been planned. Never blocks.
    void release(std::unique_ptr<BufferState> buffer, std::shared_ptr<void> other = {});

    bool is_done(Ticket ticket);
    /// Throws the ticket's failure.
    void wait(Ticket ticket);
    /// Waits for every call made so far, and throws nothing that they did.
    void wait_for_all();
    void throw_unseen_failure();
    /// What the last Runtime does as it goes.
    void wind_down();

    /// For a ticket that is done. Throws when it was not timed.
    double device_seconds(Ticket ticket);
    cl::Event event_after(Ticket ticket, DeviceIndex device);

    /// Calls `look` under the lock. With `current`, the calls made so far are planned first, as far
    /// as the bound on work in flight allows.
    void inspect(bool current, const std::function<void(const Scheduler&)>& look);

    /// Throws where a call could only hang: in a forked child, and inside one of the engine's
    /// tasks.
    void refuse_if_unusable() const {
        refuse_if_forked();
        if (of_this_thread == this) {
            refuse_call_from_task();
        }
    }

    void before_exit() override;

private:
    class Lock;
    struct Goal {
        /// Empty waits for every call made before the wait.
        std::optional<Ticket> ticket{};
        /// The calls before this must be planned.
        Ticket planned_by{};
        /// Set once they are and markers have been asked for: the id after their steps.
        std::optional<StepId> steps_end{};
        /// The dispatcher started its steps. It then also looks for their end, since it has them,
        /// and the driver's records of them, in its cache.
        bool delegated = false;
    };
    static constexpr Ticket no_ticket{UINT64_MAX};
    /// Also how long an alarm is trusted.
    static constexpr Seconds longest_nap{10e-3};

    Engine(Topology topology, const EngineSettings& settings);
    ~Engine() override;
    static void destroy(Engine* engine);

    // Under the lock.
    void plan_some(Ticket limit);
    bool is_window_ripe() const;
    void move_along(Goal* own_goal = nullptr);
    void publish_state(bool ended);
    void look_ahead();
    bool is_closed(Ticket limit) const { return scheduler_.window().first_ticket() >= limit; }
    Step* outstanding(const Goal& goal);
    bool is_reached(const Goal& goal) { return goal.steps_end && outstanding(goal) == nullptr; }
    void report_unseen_failures();

    /// Returns when the goal's calls have started, as far as they can.
    void begin_wait(Goal& goal);
    bool is_known_good(Ticket ticket) const {
        return ticket < state_.good_before.load(std::memory_order_acquire);
    }
    bool await(Goal goal, double longest = std::numeric_limits<double>::infinity());
    bool poll_for(Goal& goal, double longest);
    /// False if the dispatcher has stopped, as the process exits.
    bool await_dispatcher(const Goal& goal);
    void pause(double waited, std::uint64_t news_seen);
    /// How long to sleep after waiting for `waited`: a small share, so that the wait ends little
    /// late. It is larger on CPU devices, where each look interrupts a kernel.
    Seconds nap_after(double waited) const {
        return Seconds(spin_seconds_ > 0 ? std::clamp(waited / 128, 10e-6, longest_nap.count())
                                         : std::clamp(waited / 24, 20e-6, longest_nap.count()));
    }
    /// Wakes whoever polls.
    void announce_ring();
    /// For a thread that has just stopped polling, and may have been woken in vain.
    void pass_on_ring();
    void wait_for_room(Ticket ticket);
    bool is_abandoned() const { return abandoned_at_.load() == pending_.tail(); }
    [[noreturn]] static void refuse_call_from_task();
    void run_on_host_thread(std::function<void()> job);

    void dispatch();
    bool has_work_to_plan(Ticket seen) const;
    bool must_poll() const {
        return state_.delegators > 0 ||
               (state_.needs_polling && (state_.pollers == 0 || state_.stalled));
    }
    bool is_ring_unanswered() const {
        return alarm_.has_rung() && state_.pollers == 0 && state_.in_flight;
    }
    void take_turn(Ticket seen, double quiet);
    bool join_burst(Ticket seen);
    Seconds dispatcher_nap(bool urgent, double unchanged) const;
    void rest(Ticket seen, std::uint64_t news_seen, double quiet, double unchanged);

    /// The engine whose lock this thread holds, or whose task it runs.
    static inline thread_local const Engine* of_this_thread = nullptr;

    const Topology topology_;
    const EngineSettings settings_;
    /// How long a wait spins before it sleeps. Spinning would take a core from a CPU device.
    const double spin_seconds_;
    /// Waiting inside the driver is as prompt as spinning, and free.
    const bool waits_in_driver_;
    const bool sets_alarms_;

    // Destroyed from the bottom up: steps hold kernels and memory.
    Builder builder_;
    Memory memory_;
    MoveKernels move_kernels_;
    Scheduler scheduler_;
    std::unique_ptr<Timeline> timeline_;
    Executor executor_;
    PendingList pending_;
    ReleaseList releases_;

    std::mutex own_mutex_;
    /// Shared by all engines when a driver cannot take two threads.
    std::mutex& mutex_;
    std::atomic<int> contenders_ = 0;
    double window_opened_at_ = 0;

    /// A wait that is beginning sets the horizon, and until it has placed its markers nobody plans
    /// the calls that came after it.
    alignas(64) std::atomic<Ticket> horizon_{no_ticket};
    std::atomic<Goal*> arriving_ = nullptr;
    alignas(64) std::mutex arrival_mutex_;

    /// To be read without the lock.
    struct alignas(64) {
        std::atomic<bool> window_open = false;
        std::atomic<bool> in_flight = false;
        /// The next command needs steps to retire first.
        std::atomic<bool> stalled = false;
        std::atomic<bool> needs_polling = false;
        /// Polling will find nothing until the alarm rings.
        std::atomic<bool> alarmed = false;
        /// The dispatcher is in the middle of a burst of calls. It has the scheduler's data in its
        /// cache, so a waiting thread leaves the rest of the burst to it.
        std::atomic<bool> dispatching = false;
        /// All calls before this have ended well.
        std::atomic<Ticket> good_before{};
        /// Waiting threads that poll.
        std::atomic<int> pollers = 0;
        /// Waiting threads for which the dispatcher polls.
        std::atomic<int> delegators = 0;
        /// Counts the times that steps were found to have ended, or the alarm rang.
        std::atomic<std::uint64_t> news = 0;
    } state_;
    /// The process began to exit with this the tail and work in flight. Until another call is made,
    /// nothing more is started and nothing is torn down.
    std::atomic<Ticket> abandoned_at_{no_ticket};
    std::atomic<bool> stopping_ = false;

    Signal work_arrived_;
    Signal steps_ended_;
    Alarm alarm_{[this] { announce_ring(); }};
    /// Tasks may block, on MPI say, so these may far outnumber the cores.
    HostThreads host_threads_{std::max(16U, 2 * std::thread::hardware_concurrency())};
    std::thread dispatcher_;
};

/// Holds the engine's lock, and marks the thread as being inside the engine.
class Engine::Lock {
public:
    explicit Lock(Engine& engine);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

private:
    Engine& engine_;
    const Engine* outer_;
};

} // namespace clmulti::detail
