// Hands admitted steps to queues and host threads when they may start, and reports their ends.
#pragma once

#include <clmulti/error.hpp>

#include "execute/copy/bulk_copier.hpp"
#include "execute/queues/lane_queue.hpp"
#include "execute/trace/timeline.hpp"
#include "schedule/scheduler.hpp"

namespace clmulti::detail {

/// A step whose waits the device cannot do for it, because they lie on the host or in another
/// context, is held back here, and with it the rest of its lane. One thread at a time may call it.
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
        /// Runs a job on a host thread, and then makes sure that poll() is called.
        std::function<void(std::function<void()>)> run_on_host_thread;
    };

    explicit Executor(Parts parts);

    /// Takes the scheduler's new steps and starts all that can start. flush() must follow.
    void issue();
    void flush();
    /// Ends the steps that have finished. True if there were any.
    bool poll();
    /// True if poll() will find nothing on the devices until the alarm rings. Unless `eagerly`, it
    /// is set only for the end of each lane.
    bool set_alarms(bool eagerly);

    /// Makes sure that the end of the step, or of all steps so far, will be noticed.
    void want(Step& step);
    void want_all();
    /// The same for somebody who needs to hear only when the last has ended.
    void want_all_together();

    /// Whether some step cannot start, or end, until poll() has seen something.
    bool needs_polling() const { return !held_.empty() || !outside_.empty(); }
    /// The marker that the step is waiting for first, if that is what it is waiting for.
    cl::Event first_obstacle(const Step& step);
    /// A marker on `device` that follows the step, which may be null; nothing until a device-side
    /// wait can express that.
    std::optional<cl::Event> event_after(const Step* step, DeviceIndex device);

private:
    struct HostResult {
        Step* step;
        std::exception_ptr error;
        Span span;
    };

    struct Follower {
        const OpenDevice* device = nullptr;
        cl::CommandQueue queue;
        cl::Event marker;
    };

    struct LaneState {
        LaneQueue queue;
        /// Steps of a broken queue that have not retired. The new queue is not ordered after them.
        std::vector<StepId> abandoned;
        /// The last pass of issue() in which it held a step back.
        std::uint64_t blocked_in_pass = 0;
        bool active = false;
    };

    bool try_start(Step& step);
    bool try_start_on_lane(Step& step);
    bool follows_already(const Step& step, const Step& earlier);
    Step* variant_rival(const Step& step);
    bool would_block_queues(const Step& step) const;
    bool can_wait_on_device(const Step& step, const Step& earlier) const;
    bool collect_events(const Step& step, std::vector<cl_event>& events);
    cl::Event marker_after(const OpenDevice& device, std::span<const cl_event> events);
    void watch_every_lane() {
        only_the_end_matters_ = false;
        summary_ = cl::Event();
    }
    void want_waits(const Step& step);
    void enqueue(Step& step, LaneQueue& queue);
    void start_on_host(Step& step);
    void run_host_work(const Work& work);
    void end_steps(LaneState& lane, LaneQueue::Progress progress);
    bool poll_outside(double time);
    bool poll_host(double time);
    FailurePtr failure_of(const std::string& what, DeviceIndex device, const Error& error) const;
    LaneState& lane_of(const Step& step) { return lanes_[number(step.lane)]; }

    Parts parts_;
    Ledger& ledger_;
    BulkCopier bulk_;
    bool driver_is_single_threaded_;
    std::vector<LaneState> lanes_;
    /// The lanes that hold steps.
    std::vector<LaneState*> active_;
    /// Admitted but not started, each after those it needs.
    std::vector<Step*> held_;
    /// Something has ended since the held steps were last tried.
    bool retry_held_ = false;
    /// No step has come since want_all().
    bool wants_all_ = false;
    std::uint64_t pass_ = 1;
    double pass_began_at_ = 0;
    double last_poll_ = 0;

    std::vector<Step*> outside_;
    std::vector<cl_event> events_;
    /// Queues that only hold a marker for others' events.
    std::vector<Follower> followers_;
    /// Asking about an event takes over a microsecond. So while this is set, polling stops at the
    /// first busy lane, or asks only `summary_`, which follows them all.
    bool only_the_end_matters_ = false;
    cl::Event summary_;

    std::mutex host_mutex_;
    std::vector<HostResult> host_results_;
};

} // namespace clmulti::detail
