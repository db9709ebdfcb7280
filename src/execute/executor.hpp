// Hands admitted steps to queues and host threads when they may start, and reports their ends.
#pragma once

#include <clmulti/error.hpp>

#include "execute/copy/bulk_copier.hpp"
#include "execute/errands.hpp"
#include "execute/queues/lane_queue.hpp"
#include "execute/slab_turns.hpp"
#include "execute/trace/timeline.hpp"
#include "schedule/scheduler.hpp"

namespace clmulti::detail {

/// A step starts at once if its queue can do its waiting for it. Otherwise it is *held* here, and
/// the rest of its lane with it, until what it needs has retired. One thread at a time may call it.
class Executor {
public:
    struct Parts {
        const Topology& topology;
        const Memory& memory;
        MoveKernels& kernels;
        Scheduler& scheduler;
        /// Null unless profiling.
        Timeline* timeline;
        Alarm& alarm;
        Errands& errands;
    };

    explicit Executor(Parts parts);

    /// Takes the scheduler's new steps.
    void take_steps();
    /// Starts all that can start. flush() must follow.
    void issue();
    void flush();
    /// Ends the steps that have finished.
    void poll();
    /// True if poll() need not be called until the alarm rings. With `for_others`, more depends on
    /// that than the one thread that alarms may have been left to.
    bool set_alarms(bool for_others);
    /// In place of set_alarms(), for a thread that has yet to see its work end: the events that it
    /// must wait for, before it rings the alarm. None if it could miss other news meanwhile.
    /// It waits for the step, or else for all steps so far.
    std::vector<cl::Event> leave_alarms_to_waiter(const Step* wanted);
    /// Waits in the driver for all queues, after which nothing but this may be called.
    void finish_queues();

    /// Makes sure that the end of the step, or of all steps so far, will be noticed promptly.
    /// issue() must follow.
    void want(Step& step);
    void want_all() { is_asked_for_all_ = true; }

    /// Whether some step cannot start, or end, until poll() has seen something.
    bool needs_polling() const { return !held_.empty() || !outside_.empty(); }
    /// Whether a queue or an errand is at work, as opposed to all waiting for outside events.
    bool is_busy() const { return !active_.empty() || parts_.errands.any_running(); }
    std::size_t active_lanes() const { return active_.size(); }
    /// An event on `device` that follows the step, which may be null. Nothing for as long as no
    /// event can express that.
    std::optional<cl::Event> event_after(const Step* step, DeviceIndex device);

private:
    struct LaneState {
        LaneQueue queue;
        /// Steps that failed in its queue and have not retired. Such a step may end before what it
        /// waited for, so nothing behind it can rely on that order.
        std::vector<StepId> failed;
        /// The first failure in its present queue, which explains those that follow from it.
        FailurePtr first_failure;
        /// The last pass of issue() in which it held a step back.
        std::uint64_t blocked_in_pass = 0;
        bool is_compiling = false;
        bool active = false;
    };

    /// A queue that holds only a marker for other queues' events.
    struct Follower {
        DeviceIndex device{};
        cl::CommandQueue queue;
        cl::Event marker;
    };

    // executor_starts.cpp
    bool try_start(Step& step);
    bool try_start_on_lane(Step& step);
    bool try_move_in_place(Step& step, const LaneState& lane);
    bool clear_the_way(Step& step, LaneState& lane, Held& held);
    bool would_block_queues(const Step& step) const;
    bool is_in_a_queue_of(const Step& earlier, DeviceIndex device) const;
    bool collect_events(const Step& step, std::vector<cl::Event>& events);
    bool collect_slab_events(Step& step, std::vector<cl::Event>& events);
    bool has_slabs_on_host(Step& step);
    void enqueue(Step& step, LaneQueue& queue, Held held);
    void start_on_host(Step& step);
    void start_errand(Step& step, Errands::Kind kind, std::function<void()> job);
    void run_moves(const Work& work);
    void mark_all();
    void want_waits(const Step& step);

    // executor_ends.cpp
    void poll_errands(double time);
    void poll_outside(double time);
    void end_steps(LaneState& lane, LaneQueue::Progress progress);
    FailurePtr failure_of(const std::string& what, DeviceIndex device, const Error& error) const;

    /// Something has happened that may let a held step start.
    void retry_held() { tried_ = 0; }
    LaneState& lane_of(const Step& step) { return lanes_[number(step.lane)]; }

    Parts parts_;
    Ledger& ledger_;
    SlabTurns slab_turns_;
    Beacons beacons_;
    BulkCopier bulk_;
    std::vector<LaneState> lanes_;
    /// The lanes whose queues hold steps.
    std::vector<LaneState*> active_;
    /// Each after those it needs.
    std::vector<Step*> held_;
    /// How many of them have been tried since anything changed.
    std::size_t tried_ = 0;
    /// Steps that stand for outside events.
    std::vector<Step*> outside_;
    std::vector<Follower> followers_;
    /// A held step waits for something that only trying again will show.
    bool retry_each_poll_ = false;
    bool is_asked_for_all_ = false;
    /// No step has come since mark_all().
    bool has_marked_all_ = false;
    std::uint64_t pass_ = 1;
    double pass_began_at_ = 0;
};

} // namespace clmulti::detail
