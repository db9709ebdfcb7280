// Starting steps on lanes. Their ends are in executor_polling.cpp.
#include "execute/executor.hpp"

#include <clmulti/error.hpp>

#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"
#include "execute/launch/launches.hpp"

namespace clmulti::detail {
namespace {

/// A marker at least this often retires steps as a long run goes on, and narrows down a failure.
constexpr std::size_t most_unmarked_commands = 224;

} // namespace

Executor::Executor(Parts parts)
    : parts_(std::move(parts)), ledger_(parts_.scheduler.ledger()),
      bulk_(parts_.topology, parts_.memory, parts_.kernels),
      driver_is_single_threaded_(any_single_threaded(parts_.topology)),
      lanes_(ledger_.lanes().size()) {}

void Executor::want(Step& step) {
    watch_every_lane();
    step.wanted = true;
    if (step.route == Route::Nowhere) {
        want_waits(step);
    } else if (step.issued && !step.ended && step.lane != LaneIndex::None) {
        lane_of(step).queue.marker_for(step.position);
    }
}

void Executor::want_waits(const Step& step) {
    for (const Need& wait : step.waits) {
        if (Step* earlier = ledger_.find(wait.step)) {
            want(*earlier);
        }
    }
}

void Executor::want_all() {
    watch_every_lane();
    if (std::exchange(wants_all_, true)) {
        return;
    }
    std::vector<Step*> last_held(held_.empty() ? 0 : lanes_.size());
    for (Step* step : held_) {
        if (step->lane != LaneIndex::None) {
            last_held[number(step->lane)] = step;
        }
    }
    for (Step* step : last_held) {
        if (step != nullptr) {
            step->wanted = true;
        }
    }
    for (LaneState* lane : active_) {
        lane->queue.mark_end();
    }
}

void Executor::want_all_together() {
    constexpr std::size_t fewest_lanes_to_sum_up = 8;
    want_all();
    const auto device_of = [this](const LaneState* lane) {
        return ledger_.lanes()[static_cast<LaneIndex>(lane - lanes_.data())].device;
    };
    // Placement needs to see when each device ends.
    if (!held_.empty() || active_.empty() ||
        std::ranges::count(active_, device_of(active_.front()), device_of) != std::ssize(active_)) {
        return;
    }
    only_the_end_matters_ = true;
    last_poll_ = 0;
    const OpenDevice& device = parts_.topology[device_of(active_.front())];
    if (active_.size() < fewest_lanes_to_sum_up || !device.quirks.fails_as_a_whole) {
        return;
    }
    events_.clear();
    for (LaneState* lane : active_) {
        events_.push_back(lane->queue.last_marker());
    }
    try {
        // A broken lane has no marker.
        if (std::ranges::find(events_, nullptr) == events_.end()) {
            summary_ = marker_after(device, events_);
        }
    } catch (const Error&) {
        // The lanes are polled one by one instead.
        return;
    }
}

cl::Event Executor::marker_after(const OpenDevice& device, std::span<const cl_event> events) {
    auto idle = std::ranges::find_if(followers_, [&](const Follower& each) {
        return each.device == &device && status_of(each.marker) == CL_COMPLETE;
    });
    const cl::CommandQueue queue =
        idle != followers_.end() ? idle->queue : create_queue(device.context, device.device, false);
    cl::Event marker = flushed_marker(queue(), events);
    (idle != followers_.end() ? *idle : followers_.emplace_back()) = {&device, queue, marker};
    return marker;
}

void Executor::issue() {
    std::size_t first = std::exchange(retry_held_, false) ? 0 : held_.size();
    for (Step* step : parts_.scheduler.take_steps()) {
        held_.push_back(step);
        wants_all_ = false;
        watch_every_lane();
        // Known in time, a marker goes right behind the step instead of behind its whole lane.
        for (const Need& wait : step->waits) {
            Step* earlier = ledger_.find(wait.step);
            if (earlier != nullptr && (earlier->lane != step->lane || wait.on_host)) {
                want(*earlier);
            }
        }
    }
    pass_began_at_ = first < held_.size() ? now() : 0;
    while (first < held_.size()) {
        pass_ += first == 0 ? 1 : 0;
        const auto untried = held_.begin() + static_cast<std::ptrdiff_t>(first);
        held_.erase(
            std::remove_if(untried, held_.end(), [&](Step* step) { return try_start(*step); }),
            held_.end());
        first = std::exchange(retry_held_, false) ? 0 : held_.size();
    }
}

void Executor::flush() {
    for (LaneState* lane : active_) {
        lane->queue.flush();
    }
}

bool Executor::try_start(Step& step) {
    if (step.lane != LaneIndex::None) {
        LaneState& lane = lane_of(step);
        if (lane.blocked_in_pass != pass_ && try_start_on_lane(step)) {
            return true;
        }
        lane.blocked_in_pass = pass_;
        return false;
    }
    if (step.unretired_needs > 0) {
        return false;
    }
    step.issued = true;
    if (step.failure) {
        retry_held_ = true;
        parts_.scheduler.end(step, {});
    } else if (step.route == Route::Outside) {
        outside_.push_back(&step);
    } else {
        start_on_host(step);
    }
    return true;
}

bool Executor::follows_already(const Step& step, const Step& earlier) {
    return step.lane != LaneIndex::None && lane_of(step).queue.has_waited_for(earlier);
}

bool Executor::would_block_queues(const Step& step) const {
    return (step.route == Route::UploadLane || step.route == Route::DownloadLane) &&
           parts_.topology[step.device].quirks.waiting_copies_block;
}

/// Whether a queue can do the waiting, so that the step need not be held until `earlier` retires.
bool Executor::can_wait_on_device(const Step& step, const Step& earlier) const {
    const bool is_in_a_queue = earlier.lane != LaneIndex::None && earlier.issued &&
                               !earlier.failure && !earlier.own_failure;
    return is_in_a_queue &&
           parts_.topology[earlier.device].context() == parts_.topology[step.device].context() &&
           (earlier.lane == step.lane ||
            !(would_block_queues(step) || would_block_queues(earlier)));
}

bool Executor::collect_events(const Step& step, std::vector<cl_event>& events) {
    events.clear();
    for (const Need& wait : step.waits) {
        Step* earlier = ledger_.find(wait.step);
        if (earlier == nullptr) {
            continue;
        }
        if (wait.on_host || !can_wait_on_device(step, *earlier)) {
            want(*earlier);
            return false;
        }
        if (earlier->lane != step.lane && !earlier->ended && !follows_already(step, *earlier)) {
            events.push_back(lane_of(*earlier).queue.marker_for(earlier->position));
        }
    }
    return std::ranges::find(events, nullptr) == events.end();
}

Step* Executor::variant_rival(const Step& step) {
    const Launches* launches = step.launches();
    if (launches == nullptr || !parts_.topology[step.device].quirks.mixes_up_variants) {
        return nullptr;
    }
    return static_cast<RunnableKernel&>(*launches->kernel).variants.enter(step, ledger_);
}

bool Executor::try_start_on_lane(Step& step) {
    LaneState& lane = lane_of(step);
    LaneQueue& queue = lane.queue;
    std::erase_if(lane.abandoned, [&](StepId id) { return ledger_.find(id) == nullptr; });
    if (queue.is_broken() || queue.commands() >= parts_.topology[step.device].quirks.queue_depth ||
        !lane.abandoned.empty()) {
        return false;
    }
    if (would_block_queues(step) && queue.size() > 0) {
        queue.mark_end();
        return false;
    }
    if (!step.failure) {
        if (!collect_events(step, events_)) {
            return false;
        }
        if (Step* rival = variant_rival(step)) {
            want(*rival);
            return false;
        }
        try {
            queue.open(parts_.topology[step.device], parts_.timeline != nullptr);
            queue.wait_for(events_);
            for (std::size_t i = 0; !events_.empty() && i < step.waits.size(); ++i) {
                if (const Step* earlier = ledger_.find(step.waits[i].step)) {
                    queue.note_waited_for(*earlier);
                }
            }
        } catch (const Error& error) {
            ledger_.fail(step, failure_of(describe(*step.work), step.device, error));
        }
    }
    // A failed step enqueues nothing, so it passes on the order of its needs by waiting here.
    if (step.failure && step.unretired_needs > 0) {
        want_waits(step);
        return false;
    }
    step.issued = true;
    parts_.scheduler.note_started(step, pass_began_at_);
    if (step.failure && queue.size() == 0) {
        retry_held_ = true;
        parts_.scheduler.end(step, {now()});
        return true;
    }
    if (!std::exchange(lane.active, true)) {
        active_.push_back(&lane);
    }
    enqueue(step, queue);
    if (step.wanted || step.failure || queue.unmarked_commands() >= most_unmarked_commands) {
        queue.mark_end();
    }
    return true;
}

void Executor::enqueue(Step& step, LaneQueue& queue) {
    IssuedStep& issued = queue.add(step);
    if (step.failure) {
        return;
    }
    const bool profiling = parts_.timeline != nullptr;
    issued.enqueued_at = profiling ? now() : 0;
    const Enqueuer to(parts_.topology[step.device], step.device, parts_.memory, queue.queue(),
                      issued.held, profiling);
    if (const auto* native = std::get_if<NativeWork>(&step.work->what)) {
        try {
            enqueue_native(to, *native);
        } catch (...) {
            ledger_.fail(step, make_failure(std::current_exception()));
        }
        return;
    }
    try {
        if (const auto* moves = std::get_if<Moves>(&step.work->what)) {
            enqueue_moves(to, parts_.kernels, *moves);
        } else {
            enqueue_launches(to, parts_.kernels, *step.work);
        }
    } catch (const Error& error) {
        ledger_.fail(step, failure_of(describe(*step.work), step.device, error));
    }
}

cl::Event Executor::first_obstacle(const Step& step) {
    if (step.issued && !step.ended) {
        const bool on_lane = step.lane != LaneIndex::None;
        return cl::Event(on_lane ? lane_of(step).queue.marker_for(step.position) : nullptr, true);
    }
    for (const Need& wait : step.waits) {
        const Step* earlier = ledger_.find(wait.step);
        if (earlier != nullptr && earlier->issued && !earlier->ended) {
            return first_obstacle(*earlier);
        }
    }
    return {};
}

std::optional<cl::Event> Executor::event_after(const Step* step, DeviceIndex device) {
    Step follower;
    follower.device = device;
    if (step != nullptr && step->route == Route::Nowhere) {
        follower.waits = step->waits;
    } else if (step != nullptr) {
        follower.waits.push_back({step->id});
    }
    if (!collect_events(follower, events_)) {
        return std::nullopt;
    }
    return marker_after(parts_.topology[device], events_);
}

} // namespace clmulti::detail
