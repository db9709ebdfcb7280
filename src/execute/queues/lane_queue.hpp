// One lane's in-order queue: the steps in it, and how the host learns that they have ended.
#pragma once

#include "execute/enqueuer.hpp"
#include "execute/queues/alarm.hpp"
#include "execute/queues/beacon.hpp"
#include "execute/queues/hang_watch.hpp"

#include <deque>
#include <map>

namespace clmulti::detail {

struct IssuedStep {
    Step* step = nullptr;
    Held held{};
    /// Set only when profiling.
    double enqueued_at = 0;
    /// Once it has ended: the status of its first command that failed.
    cl_int status = CL_SUCCESS;
};

/// As a rule each command gets an event, since only that tells whether it succeeded. With a Beacon
/// none does. Either way, the end of a step is sure to be noticed promptly only if it or a later
/// one is *marked*: with a beacon a mark sends a signal, and with events it gets the alarm.
///
/// No call but open() and wait_for() throws an Error: a queue whose driver refuses a call is broken
/// from then on, which the next poll() reports.
class LaneQueue {
public:
    /// Who rings the alarm for a mark, the promptest last. A waiting thread may first wait for
    /// other lanes.
    enum class Ringer : std::uint8_t { None, Waiter, Callback };

    /// Steps that have ended, in order.
    struct Progress {
        std::vector<IssuedStep> steps;
        Sighting sighting;
        /// If the queue broke, all its steps are lost, and the cause lies among this many.
        std::size_t suspects = 0;
    };

    bool is_open() const { return queue_() != nullptr; }
    void open(cl::CommandQueue queue, std::optional<Beacon> beacon, const Quirks& quirks);
    cl_command_queue queue() const { return queue_(); }
    /// For Enqueuer::queue_scratch(). It goes with the queue.
    cl::Buffer& scratch() { return scratch_; }
    bool has_events() const { return !beacon_; }

    /// Makes all later commands follow these events.
    void wait_for(std::span<const cl_event> events);
    /// Steps of other lanes that all later commands follow, and need no event for.
    void note_waited_for(const Step& step) {
        std::uint64_t& position = waited_for_[step.lane];
        position = std::max(position, step.position);
    }
    bool has_waited_for(const Step& step) const {
        const auto found = waited_for_.find(step.lane);
        return found != waited_for_.end() && found->second >= step.position;
    }

    /// Begins a step. Its commands are enqueued next, by any thread, and then end_step() is called.
    /// Until then the queue takes no other step.
    IssuedStep& begin_step(Step& step);
    void end_step();
    /// Call it after each poll() too. Under Quirks::flushes_drain it lets commands gather while the
    /// device has enough to do and no step among them is marked.
    void flush();

    /// Marks the step, which is in the queue, or else a later one.
    void mark(const Step& step);
    void mark_last();
    /// A flushed event that completes after the step, which is in the queue. Null for now if the
    /// step is not complete or the queue is broken.
    cl::Event event_after(const Step& step);

    /// `silent_until` is a time by which the alarm had not rung. A queue in which something failed
    /// is closed once it is empty, since some drivers fail all that follows in it.
    Progress poll(double time, double silent_until);
    /// Sets the alarm on the first mark, unless that has a ringer as prompt as `enough`. True if
    /// there is no need to poll until it rings.
    bool set_alarm(Alarm& alarm, Ringer enough);
    /// The first mark's event; null if there is none, or it has a ringer as prompt as `enough`.
    cl_event event_for_alarm(Ringer enough) const;
    void note_ringer(Ringer ringer);

    bool empty() const { return issued_.empty(); }
    bool takes_steps(std::size_t most_commands) const {
        return !is_enqueuing_ && !has_failed_ && broken_ == CL_SUCCESS &&
               commands_ + marks_.size() < most_commands;
    }

private:
    struct Mark {
        /// It covers the steps up to this position in the lane.
        std::uint64_t position = 0;
        std::uint64_t signal = 0;
        /// From this time on, finding it not reached shows that its steps are still running.
        double telling_from = 0;
        Ringer ringer = Ringer::None;
    };

    /// Steps whose commands have all been enqueued.
    std::size_t complete_steps() const { return issued_.size() - (is_enqueuing_ ? 1 : 0); }
    std::size_t steps_up_to(std::uint64_t position) const;
    cl_event last_event_up_to(std::uint64_t position) const;
    bool may_put_off_flush() const;
    void flush_now();
    bool awaits_echo() const;
    void send_due_signal();
    std::size_t count_ended_by_events(double time);
    std::size_t count_ended_by_beacon(double time);
    void take(std::size_t count, Progress& progress);

    cl::CommandQueue queue_;
    cl::Buffer scratch_;
    std::optional<Beacon> beacon_;
    std::optional<HangWatch> hang_watch_;
    /// Under Quirks::flushes_drain: the position of the last step that each of the last two flushes
    /// covered, the older first.
    std::optional<std::array<std::uint64_t, 2>> flushed_positions_;
    std::deque<IssuedStep> issued_;
    std::deque<Mark> marks_;
    std::map<LaneIndex, std::uint64_t> waited_for_;
    std::size_t commands_ = 0;
    std::size_t unmarked_commands_ = 0;
    double flushed_at_ = 0;
    /// The latest time at which its first step is known to have been unfinished, or 0.
    double busy_at_ = 0;
    /// It is sent when the queue is next used or flushed, so other lanes get their work first.
    /// A flush puts it off for a while if the last step has an Echo.
    bool is_signal_due_ = false;
    bool unflushed_ = false;
    bool is_enqueuing_ = false;
    bool has_failed_ = false;
    cl_int broken_ = CL_SUCCESS;
};

} // namespace clmulti::detail
