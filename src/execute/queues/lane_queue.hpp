// One lane's in-order queue: the steps in it, and the markers that tell when they have ended.
#pragma once

#include "execute/enqueuer.hpp"
#include "execute/queues/alarm.hpp"
#include "schedule/placement/cost_model.hpp"

#include <deque>
#include <map>

namespace clmulti::detail {

/// Positive while the event is pending, negative when it or the query has failed.
cl_int status_of(const cl::Event& event);

struct IssuedStep {
    Step* step = nullptr;
    Held held{};
    /// Set only when profiling.
    double enqueued_at = 0;
};

/// Commands get no events. A marker is added only when somebody needs to know how far the queue
/// has come, since each one limits overlap on some drivers.
///
/// No call but open() and wait_for() throws: a queue whose driver fails is broken from then on,
/// which the next poll() reports.
class LaneQueue {
public:
    /// Steps that have ended, in order.
    struct Progress {
        std::vector<IssuedStep> steps;
        Sighting sighting;
        /// When not CL_SUCCESS, the first `suspects` steps hold the cause and all are lost.
        cl_int status = CL_SUCCESS;
        std::size_t suspects = 0;
    };

    void open(const OpenDevice& device, bool profiling);
    cl_command_queue queue() const { return queue_(); }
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
    /// The step's commands follow this call.
    IssuedStep& add(Step& step);
    void flush();

    /// An event that completes after the step at `position`, which has been added and has not
    /// ended. Null when the queue is broken.
    cl_event marker_for(std::uint64_t position);
    void mark_end();
    /// For a queue that holds steps.
    cl_event last_marker() { return marker_for(issued_.back().step->position); }
    /// A broken queue is finished and dropped here; open() makes a new one.
    Progress poll(double time, bool known_complete);
    /// Sets the alarm on the first marker; unless `eagerly`, only if it is the last too. True if
    /// poll() will find nothing until the alarm rings.
    bool set_alarm(Alarm& alarm, bool eagerly);
    /// The alarm had not rung by this time.
    void note_silence(double time);

    std::size_t size() const { return issued_.size(); }
    /// About how many commands its steps are.
    std::size_t commands() const { return commands_; }
    std::size_t unmarked_commands() const { return unmarked_commands_; }
    bool is_worth_polling() const { return marked_ > 0 || broken_ != CL_SUCCESS; }
    bool is_broken() const { return broken_ != CL_SUCCESS; }

private:
    struct Marker {
        cl::Event event;
        std::uint64_t position = 0;
        /// Steps that it adds to the marker before it.
        std::size_t steps = 0;
        /// From this time on, finding it incomplete shows that the steps were.
        double telling_from = 0;
        double last_look = 0;
        bool has_alarm = false;
        /// The alarm was set before it completed, so silence shows that it has not.
        bool alarm_is_telling = false;

        void note_incomplete(double time) { last_look = time >= telling_from ? time : 0; }
    };

    void take(std::size_t count, Progress& progress);

    cl::CommandQueue queue_;
    std::deque<IssuedStep> issued_;
    std::deque<Marker> markers_;
    std::map<LaneIndex, std::uint64_t> waited_for_;
    /// How many of `issued_` the markers cover.
    std::size_t marked_ = 0;
    std::size_t commands_ = 0;
    std::size_t unmarked_commands_ = 0;
    double flushed_at_ = 0;
    bool unflushed_ = false;
    cl_int broken_ = CL_SUCCESS;
};

} // namespace clmulti::detail
