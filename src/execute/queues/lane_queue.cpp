#include "execute/queues/lane_queue.hpp"

#include <clmulti/error.hpp>

#include "execute/clock.hpp"

#include <cmath>

namespace clmulti::detail {
namespace {

/// A signal takes up to this long to arrive even through an idle queue.
constexpr double signal_latency = 200e-6;
/// After this a signal costs little by comparison.
constexpr double longest_wait_for_echo = 1e-3;
/// A mark at least this often retires steps as a long run goes on, and narrows down a failure.
constexpr std::size_t most_unmarked_commands = 224;

/// A native task's own commands are not counted.
std::size_t commands_of(const IssuedStep& issued) {
    return std::max<std::size_t>(issued.held.commands, 1);
}

} // namespace

void LaneQueue::open(cl::CommandQueue queue, std::optional<Beacon> beacon, const Quirks& quirks) {
    queue_ = std::move(queue);
    beacon_ = std::move(beacon);
    if (!quirks.polls_show_hangs) {
        hang_watch_.emplace();
    }
    if (quirks.flushes_drain) {
        flushed_positions_ = std::array<std::uint64_t, 2>{};
    }
}

void LaneQueue::wait_for(std::span<const cl_event> events) {
    if (!events.empty()) {
        send_due_signal();
        check(clEnqueueBarrierWithWaitList(queue_(), static_cast<cl_uint>(events.size()),
                                           events.data(), nullptr),
              "clEnqueueBarrierWithWaitList");
    }
}

IssuedStep& LaneQueue::begin_step(Step& step) {
    send_due_signal();
    IssuedStep& issued = issued_.emplace_back(IssuedStep{&step});
    is_enqueuing_ = true;
    return issued;
}

void LaneQueue::end_step() {
    IssuedStep& issued = issued_.back();
    // A call that was refused leaves its event null.
    std::erase_if(issued.held.events, [](const cl::Event& event) { return event() == nullptr; });
    is_enqueuing_ = false;
    unflushed_ = true;
    broken_ = issued.held.is_unwatched ? CL_INVALID_EVENT : broken_;
    commands_ += commands_of(issued);
    unmarked_commands_ += issued.held.commands;
    if (issued.step->wanted || issued.step->failure ||
        unmarked_commands_ >= most_unmarked_commands) {
        mark_last();
    }
}

/// With two flushes outstanding, the device has the second to go on with when the first ends.
bool LaneQueue::may_put_off_flush() const {
    return flushed_positions_ && steps_up_to(flushed_positions_->front()) > 0 &&
           (marks_.empty() || marks_.back().position <= flushed_positions_->back());
}

/// Only while no signal is on its way, since the memory that it writes must outlast it.
bool LaneQueue::awaits_echo() const {
    return is_signal_due_ && marks_.empty() && !empty() && !is_enqueuing_ &&
           issued_.back().held.echo;
}

void LaneQueue::flush() {
    if (!awaits_echo() || (!unflushed_ && now() - flushed_at_ > longest_wait_for_echo)) {
        send_due_signal();
    }
    if (unflushed_ && !may_put_off_flush()) {
        flush_now();
    }
}

void LaneQueue::flush_now() {
    if (std::exchange(unflushed_, false) && broken_ == CL_SUCCESS) {
        broken_ = clFlush(queue_());
        flushed_at_ = now();
        if (flushed_positions_ && complete_steps() > 0) {
            flushed_positions_ = {flushed_positions_->back(),
                                  issued_[complete_steps() - 1].step->position};
        }
    }
}

std::size_t LaneQueue::steps_up_to(std::uint64_t position) const {
    const auto end = std::ranges::upper_bound(
        issued_, position, {}, [](const IssuedStep& each) { return each.step->position; });
    return static_cast<std::size_t>(end - issued_.begin());
}

cl_event LaneQueue::last_event_up_to(std::uint64_t position) const {
    for (std::size_t i = steps_up_to(position); i-- > 0;) {
        if (!issued_[i].held.events.empty()) {
            return issued_[i].held.events.back()();
        }
    }
    return nullptr;
}

void LaneQueue::mark(const Step& step) {
    if (steps_up_to(step.position) > complete_steps()) {
        issued_.back().step->wanted = true;
        return;
    }
    const auto next = std::ranges::lower_bound(marks_, step.position, {}, &Mark::position);
    if (!beacon_) {
        if (next == marks_.end() || next->position != step.position) {
            marks_.insert(next, {step.position});
        }
    } else if (next == marks_.end()) {
        is_signal_due_ = true;
    }
}

/// A signal can only go behind all that is in the queue.
void LaneQueue::send_due_signal() {
    if (!std::exchange(is_signal_due_, false) || broken_ != CL_SUCCESS || complete_steps() == 0) {
        return;
    }
    const double time = now();
    const bool prompt = unflushed_ || time - flushed_at_ < signal_latency;
    try {
        marks_.push_back({issued_[complete_steps() - 1].step->position, beacon_->send(queue_()),
                          prompt ? time : time + signal_latency});
        unflushed_ = false;
    } catch (const Error& error) {
        broken_ = error.status();
    }
}

void LaneQueue::mark_last() {
    if (!empty()) {
        mark(*issued_.back().step);
        unmarked_commands_ = 0;
    }
}

cl::Event LaneQueue::event_after(const Step& step) {
    flush_now();
    if (broken_ != CL_SUCCESS || steps_up_to(step.position) > complete_steps()) {
        return {};
    }
    if (cl_event own = last_event_up_to(step.position); own != nullptr && !beacon_) {
        return cl::Event(own, true);
    }
    try {
        return flushed_marker(queue_());
    } catch (const Error& error) {
        broken_ = error.status();
        return {};
    }
}

cl_event LaneQueue::event_for_alarm(Ringer enough) const {
    return broken_ != CL_SUCCESS || marks_.empty() || marks_.front().ringer >= enough
               ? nullptr
               : last_event_up_to(marks_.front().position);
}

void LaneQueue::note_ringer(Ringer ringer) {
    // An alarm set after the event ended says nothing about when that was.
    const bool is_pending = pending_status(event_for_alarm(ringer)).value_or(CL_COMPLETE) > 0;
    marks_.front().telling_from = is_pending ? 0 : HUGE_VAL;
    marks_.front().ringer = ringer;
}

bool LaneQueue::set_alarm(Alarm& alarm, Ringer enough) {
    if (cl_event event = event_for_alarm(enough); event != nullptr && alarm.set(event)) {
        note_ringer(Ringer::Callback);
    }
    return broken_ == CL_SUCCESS && (marks_.empty() || marks_.front().ringer >= enough);
}

std::size_t LaneQueue::count_ended_by_events(double time) {
    std::size_t ended = 0;
    cl_event last_good = nullptr;
    for (bool is_pending = false; ended < complete_steps() && !is_pending;) {
        IssuedStep& issued = issued_[ended];
        for (auto event = issued.held.events.begin();
             event != issued.held.events.end() && !is_pending; ++event) {
            const std::optional<cl_int> status = pending_status((*event)());
            if (!status || (hang_watch_ && hang_watch_->shows_hang(*event, *status, time))) {
                broken_ = status.value_or(CL_INVALID_EVENT);
                return 0;
            }
            is_pending = *status > 0;
            last_good = *status == CL_COMPLETE ? (*event)() : last_good;
            issued.status = issued.status < 0 ? issued.status : std::min(*status, CL_SUCCESS);
        }
        ended += is_pending ? 0 : 1;
    }
    // Seeing CL_COMPLETE does not synchronise memory; the wait does.
    if (ended > 0 && last_good != nullptr) {
        broken_ = clWaitForEvents(1, &last_good);
    }
    return broken_ == CL_SUCCESS ? ended : 0;
}

std::size_t LaneQueue::count_ended_by_beacon(double time) {
    if (awaits_echo() && issued_.back().held.echo.has_come()) {
        is_signal_due_ = false;
        return issued_.size();
    }
    if (marks_.empty()) {
        return 0;
    }
    const auto unreached = std::ranges::upper_bound(marks_, beacon_->arrived(), {}, &Mark::signal);
    if (unreached != marks_.begin()) {
        return steps_up_to(std::prev(unreached)->position);
    }
    broken_ = beacon_->check_health(queue_(), time);
    return 0;
}

void LaneQueue::take(std::size_t count, Progress& progress) {
    progress.steps.reserve(count);
    for (; count > 0; --count) {
        IssuedStep& issued = progress.steps.emplace_back(std::move(issued_.front()));
        issued_.pop_front();
        commands_ -= commands_of(issued);
        has_failed_ |= issued.status != CL_SUCCESS;
        if (!marks_.empty() && marks_.front().position == issued.step->position) {
            marks_.pop_front();
        }
    }
}

LaneQueue::Progress LaneQueue::poll(double time, double silent_until) {
    const bool is_telling = !marks_.empty() && time >= marks_.front().telling_from;
    if (is_telling && marks_.front().ringer != Ringer::None) {
        busy_at_ = std::max(busy_at_, silent_until);
    }
    Progress progress{{}, {time, busy_at_}};
    if (broken_ == CL_SUCCESS) {
        take(beacon_ ? count_ended_by_beacon(time) : count_ended_by_events(time), progress);
    }
    if (broken_ != CL_SUCCESS && !is_enqueuing_) {
        // Its commands may still run, and they use memory that is about to be freed.
        clFinish(queue_());
        progress.suspects = marks_.empty() ? issued_.size() : steps_up_to(marks_.front().position);
        for (IssuedStep& issued : issued_) {
            issued.status = broken_;
        }
        take(issued_.size(), progress);
    }
    busy_at_ = !empty() && (!beacon_ || is_telling || awaits_echo()) ? time : 0;
    if (has_failed_ && empty()) {
        *this = {};
    }
    return progress;
}

} // namespace clmulti::detail
