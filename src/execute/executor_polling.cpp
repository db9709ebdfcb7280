// Finding steps that have ended, and putting their failures into words.
#include <clmulti/error.hpp>

#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"
#include "execute/executor.hpp"

#include <fmt/format.h>

namespace clmulti::detail {
namespace {

/// A queue reports only that something before a marker has failed.
std::string describe_suspects(std::span<const IssuedStep> suspects) {
    std::vector<std::string> names;
    for (const IssuedStep& suspect : suspects) {
        std::string name = describe(*suspect.step->work);
        if (std::ranges::find(names, name) == names.end()) {
            names.push_back(std::move(name));
        }
    }
    return names.size() == 1 ? names.front() : fmt::format("one of ({})", fmt::join(names, "; "));
}

bool means_no_memory(cl_int status) {
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
}

} // namespace

FailurePtr Executor::failure_of(const std::string& what, DeviceIndex device,
                                const Error& error) const {
    std::string message =
        fmt::format("{} failed on {}: {}", what, parts_.topology[device].info.name, error.what());
    if (means_no_memory(error.status())) {
        message += fmt::format(". Buffers there have taken up to {} bytes; a memory_limit below "
                               "that moves cold data to the host",
                               parts_.memory.peak_bytes(device));
    }
    return make_failure(std::make_exception_ptr(Error(message, error.status())));
}

bool Executor::poll() {
    const double time = now();
    const double silent_until = parts_.alarm.reset(time);
    bool ended = poll_host(time);
    ended |= poll_outside(time);
    const cl_int summary = summary_() != nullptr ? status_of(summary_) : CL_INVALID_EVENT;
    if (summary <= 0) {
        summary_ = cl::Event();
    }
    for (LaneState* lane : active_) {
        if (summary <= 0 && lane->queue.is_worth_polling()) {
            lane->queue.note_silence(silent_until);
            LaneQueue::Progress progress = lane->queue.poll(time, summary == CL_COMPLETE);
            if (only_the_end_matters_) {
                last_poll_ = std::max(last_poll_, progress.sighting.last_look);
                progress.sighting.last_look = last_poll_;
            }
            ended |= !progress.steps.empty();
            end_steps(*lane, std::move(progress));
        }
        // A ring may have come from any lane.
        if (only_the_end_matters_ && lane->queue.size() > 0 && silent_until == time) {
            break;
        }
    }
    last_poll_ = time;
    if (ended) {
        retry_held_ = true;
        std::erase_if(active_, [](LaneState* lane) {
            lane->active = lane->queue.size() > 0;
            return !lane->active;
        });
    }
    return ended;
}

bool Executor::set_alarms(bool eagerly) {
    bool all_set = outside_.empty();
    for (LaneState* lane : active_) {
        all_set &= lane->queue.set_alarm(parts_.alarm, eagerly);
        if (only_the_end_matters_) {
            break;
        }
    }
    return all_set;
}

void Executor::end_steps(LaneState& lane, LaneQueue::Progress progress) {
    FailurePtr failure;
    if (progress.status != CL_SUCCESS && !progress.steps.empty()) {
        failure = failure_of(describe_suspects(std::span(progress.steps).first(progress.suspects)),
                             progress.steps.front().step->device,
                             Error(status_name(progress.status), progress.status));
    }
    for (IssuedStep& issued : progress.steps) {
        Step& step = *issued.step;
        if (failure) {
            lane.abandoned.push_back(step.id);
            step.work->prepared.reset();
        } else if (!step.failure) {
            std::ranges::for_each(issued.held.deliveries, move_on_host);
            if (!issued.held.events.empty()) {
                parts_.timeline->note_commands(step.id, issued.held.events, issued.enqueued_at);
            }
        }
        issued.held = {};
        parts_.scheduler.end(step, progress.sighting, failure);
    }
}

bool Executor::poll_outside(double time) {
    return std::erase_if(outside_, [&](Step* step) {
               const cl_int status =
                   status_of(cl::Event(std::get<Gate>(step->work->what).event.get(), true));
               if (status > 0) {
                   return false;
               }
               const Error error(
                   "the outside event given to after() failed: " + status_name(status), status);
               parts_.scheduler.end(*step, {time},
                                    status < 0 ? make_failure(std::make_exception_ptr(error))
                                               : nullptr);
               return true;
           }) > 0;
}

} // namespace clmulti::detail
