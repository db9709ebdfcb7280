#include "execute/queues/lane_queue.hpp"

#include <clmulti/error.hpp>

#include "execute/clock.hpp"

namespace clmulti::detail {
namespace {

/// A marker takes up to this long to complete even in an idle queue.
constexpr double marker_latency = 200e-6;

std::size_t commands_in(const Step& step) {
    const Launches* launches = step.launches();
    return launches != nullptr ? launches->driver_launches() : 1;
}

cl_int polled_status(const cl::Event& event) {
    cl_int status = CL_COMPLETE;
    const cl_int asked =
        clGetEventInfo(event(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return asked != CL_SUCCESS ? asked : status;
}

} // namespace

cl_int status_of(const cl::Event& event) {
    const cl_int status = polled_status(event);
    // Seeing CL_COMPLETE does not synchronise memory; the wait does.
    return status == CL_COMPLETE ? clWaitForEvents(1, &event()) : status;
}

void LaneQueue::open(const OpenDevice& device, bool profiling) {
    if (queue_() == nullptr) {
        queue_ = create_queue(device.context, device.device, profiling);
    }
}

void LaneQueue::wait_for(std::span<const cl_event> events) {
    if (!events.empty()) {
        check(clEnqueueBarrierWithWaitList(queue_(), static_cast<cl_uint>(events.size()),
                                           events.data(), nullptr),
              "clEnqueueBarrierWithWaitList");
    }
}

IssuedStep& LaneQueue::add(Step& step) {
    unflushed_ = true;
    commands_ += commands_in(step);
    unmarked_commands_ += commands_in(step);
    return issued_.emplace_back(IssuedStep{&step});
}

void LaneQueue::flush() {
    if (std::exchange(unflushed_, false) && !is_broken()) {
        broken_ = clFlush(queue_());
        flushed_at_ = now();
    }
}

cl_event LaneQueue::marker_for(std::uint64_t position) {
    if (markers_.empty() || markers_.back().position < position) {
        mark_end();
    }
    if (is_broken()) {
        return nullptr;
    }
    return std::ranges::lower_bound(markers_, position, {}, &Marker::position)->event();
}

void LaneQueue::mark_end() {
    if (marked_ == issued_.size() || is_broken()) {
        return;
    }
    try {
        const double time = now();
        const bool prompt = unflushed_ || time - flushed_at_ < marker_latency;
        markers_.push_back({flushed_marker(queue_()), issued_.back().step->position,
                            issued_.size() - marked_, prompt ? time : time + marker_latency});
        marked_ = issued_.size();
        unmarked_commands_ = 0;
        unflushed_ = false;
    } catch (const Error& error) {
        broken_ = error.status();
    }
}

bool LaneQueue::set_alarm(Alarm& alarm, bool eagerly) {
    if (is_broken() || markers_.empty()) {
        return !is_broken();
    }
    Marker& first = markers_.front();
    if (!first.has_alarm && (eagerly || markers_.size() == 1)) {
        first.has_alarm = alarm.set(first.event);
        first.alarm_is_telling = first.has_alarm && polled_status(first.event) > 0;
    }
    return first.has_alarm;
}

void LaneQueue::note_silence(double time) {
    if (!markers_.empty() && markers_.front().alarm_is_telling) {
        markers_.front().note_incomplete(time);
    }
}

void LaneQueue::take(std::size_t count, Progress& progress) {
    const auto end = issued_.begin() + static_cast<std::ptrdiff_t>(count);
    std::for_each(issued_.begin(), end,
                  [this](const IssuedStep& each) { commands_ -= commands_in(*each.step); });
    progress.steps.reserve(progress.steps.size() + count);
    std::move(issued_.begin(), end, std::back_inserter(progress.steps));
    issued_.erase(issued_.begin(), end);
}

LaneQueue::Progress LaneQueue::poll(double time, bool known_complete) {
    Progress progress;
    progress.sighting.now = time;
    std::size_t suspects = issued_.size();
    while (!markers_.empty() && !is_broken()) {
        Marker& marker = markers_.front();
        const cl_int status = known_complete ? CL_COMPLETE : status_of(marker.event);
        if (status > 0) {
            marker.note_incomplete(time);
            return progress;
        }
        if (status < 0) {
            if (!progress.steps.empty()) {
                // The steps before it ended well; the next poll finds the failure again.
                return progress;
            }
            broken_ = status;
            suspects = marker.steps;
            break;
        }
        progress.sighting.last_look = marker.last_look;
        take(marker.steps, progress);
        marked_ -= marker.steps;
        markers_.pop_front();
    }
    if (is_broken()) {
        // Later commands may still run, and they use memory that is about to be freed.
        clFinish(queue_());
        progress.status = broken_;
        progress.suspects = suspects;
        take(issued_.size(), progress);
        *this = {};
    }
    return progress;
}

} // namespace clmulti::detail
