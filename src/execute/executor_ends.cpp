// Finding steps that have ended, and putting their failures into words.
#include "execute/clock.hpp"
#include "execute/copy/copies.hpp"
#include "execute/disposal.hpp"
#include "execute/executor.hpp"
#include "execute/launch/launches.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace clmulti::detail {
namespace {

/// For a queue that reports only that one of these has failed.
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

void Executor::poll() {
    const double time = now();
    const double silent_until = parts_.alarm.reset(time);
    poll_errands(time);
    poll_outside(time);
    std::erase_if(active_, [&](LaneState* lane) {
        end_steps(*lane, lane->queue.poll(time, silent_until));
        lane->active = !lane->queue.empty();
        return !lane->active;
    });
    if (retry_each_poll_) {
        retry_held();
    }
}

bool Executor::set_alarms(bool for_others) {
    using enum LaneQueue::Ringer;
    bool all_set = outside_.empty();
    for (LaneState* lane : active_) {
        all_set &= lane->queue.set_alarm(parts_.alarm, for_others ? Callback : Waiter);
    }
    return all_set;
}

std::vector<cl::Event> Executor::leave_alarms_to_waiter(const Step* wanted) {
    if (wanted != nullptr && wanted->route == Route::Nowhere && wanted->waits.size() == 1) {
        const Step* last = ledger_.find(wanted->waits.front().step);
        wanted = last != nullptr ? last : wanted;
    }
    // Only while a step is in a queue is that queue's first mark sure to be no later.
    const bool is_queued = wanted == nullptr || (wanted->lane != LaneIndex::None && !wanted->ended);
    // The thread sees several lanes end as one, which is too late for one step, or for placement.
    if (!is_queued || needs_polling() || !parts_.errands.is_settled() ||
        (active_.size() > 1 && (wanted != nullptr || parts_.topology.size() > 1))) {
        return {};
    }
    std::vector<cl::Event> events;
    for (const LaneState* lane : active_) {
        if (events.emplace_back(lane->queue.event_for_alarm(LaneQueue::Ringer::Waiter), true)() ==
            nullptr) {
            return {};
        }
    }
    for (LaneState* lane : active_) {
        lane->queue.note_ringer(LaneQueue::Ringer::Waiter);
    }
    return events;
}

void Executor::finish_queues() {
    for (const LaneState* lane : active_) {
        clFinish(lane->queue.queue());
    }
}

void Executor::end_steps(LaneState& lane, LaneQueue::Progress progress) {
    FailurePtr breakage;
    for (IssuedStep& issued : progress.steps) {
        Step& step = *issued.step;
        FailurePtr failure;
        if (issued.status != CL_SUCCESS) {
            const Error error(status_name(issued.status), issued.status);
            if (progress.suspects > 0 && !breakage) {
                const auto suspects = std::span(progress.steps).first(progress.suspects);
                breakage = failure_of(describe_suspects(suspects), step.device, error);
            }
            failure = issued.status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && !breakage
                          ? lane.first_failure
                          : breakage;
            failure = failure ? failure : failure_of(describe(*step.work), step.device, error);
            lane.first_failure = lane.first_failure ? lane.first_failure : failure;
            lane.failed.push_back(step.id);
            if (auto* launches = std::get_if<Launches>(step.work.get())) {
                drop_tables(*launches);
            }
        } else if (!step.failure) {
            std::ranges::for_each(issued.held.deliveries, move_on_host);
            if (parts_.timeline != nullptr && !issued.held.events.empty()) {
                parts_.timeline->note_commands(step.id, issued.held.events, issued.enqueued_at);
            }
        }
        issued.held = {};
        parts_.scheduler.end(step, progress.sighting, failure);
        retry_held();
    }
}

void Executor::poll_errands(double time) {
    for (Errands::Result& result : parts_.errands.take_results(time)) {
        Step& step = *result.step;
        retry_held();
        if (result.error) {
            ledger_.fail(step, make_foreign(Failure{std::move(result.error)}));
        }
        if (result.kind == Errands::Kind::Compile) {
            lane_of(step).is_compiling = false;
        } else if (result.kind == Errands::Kind::NativeTask) {
            lane_of(step).queue.end_step();
        } else {
            if (parts_.timeline != nullptr) {
                parts_.timeline->note_span(step.id, result.span);
            }
            parts_.scheduler.end(step, {time, std::min(result.span.end, time)});
        }
    }
}

void Executor::poll_outside(double time) {
    std::erase_if(outside_, [&](Step* step) {
        cl_event event = std::get<Gate>(*step->work).event.get();
        cl_int status = pending_status(event).value_or(CL_INVALID_EVENT);
        if (status > 0) {
            return false;
        }
        // Seeing CL_COMPLETE does not synchronise memory; the wait does.
        status = status == CL_COMPLETE ? clWaitForEvents(1, &event) : status;
        const Error error("the outside event given to after() failed: " + status_name(status),
                          status);
        parts_.scheduler.end(*step, {time},
                             status < 0 ? make_failure(std::make_exception_ptr(error)) : nullptr);
        retry_held();
        return true;
    });
}

} // namespace clmulti::detail
