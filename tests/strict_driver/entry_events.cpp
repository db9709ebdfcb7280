// OpenCL's entry points that order, flush and wait. A wait that is made to fail still waits.
#include "strict_driver/submit.hpp"

namespace strict {

cl_int submit(Call& call, const Submission& submission, std::vector<Access> accesses,
              std::function<cl_int(Command&)> action, const std::string& name) {
    Queue* queue = call.machine.queue_of(submission.queue);
    if (queue == nullptr) {
        return CL_INVALID_COMMAND_QUEUE;
    }
    if ((submission.wait_count == 0) != (submission.waits == nullptr)) {
        call.machine.violation(std::string(call.name) + " has an empty wait list that is not null");
        return CL_INVALID_EVENT_WAIT_LIST;
    }
    if (call.fails()) {
        return injected_status;
    }
    const auto command = std::make_shared<Command>();
    command->name = name.empty() ? call.name : name;
    command->accesses = std::move(accesses);
    command->action = std::move(action);
    const cl_int status =
        call.machine.enqueue(*queue, command, {submission.waits, submission.wait_count});
    if (status != CL_SUCCESS) {
        return status;
    }
    if (submission.blocking != CL_FALSE) {
        call.machine.wait(call.lock, command);
        if (command->failed()) {
            return command->status;
        }
    }
    if (submission.event != nullptr) {
        *submission.event = call.machine.make_event(command);
    }
    return CL_SUCCESS;
}

} // namespace strict

using namespace strict;

// NOLINTBEGIN(readability-identifier-naming): OpenCL's names

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                   cl_event* event) {
    ENTER(clEnqueueMarkerWithWaitList, queue, count, waits, event);
    return submit(call, {queue, count, waits, event}, {}, nullptr);
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint count, const cl_event* waits,
                                    cl_event* event) {
    ENTER(clEnqueueBarrierWithWaitList, queue, count, waits, event);
    return submit(call, {queue, count, waits, event}, {}, nullptr);
}

cl_int clFlush(cl_command_queue handle) {
    ENTER(clFlush, handle);
    Queue* queue = call.machine.queue_of(handle);
    if (queue == nullptr) {
        return CL_INVALID_COMMAND_QUEUE;
    }
    if (call.fails()) {
        return injected_status;
    }
    call.machine.flush(*queue);
    const bool shows_failure = call.machine.facts.failures == Failures::StopTheContext &&
                               call.machine.dead_contexts.contains(queue->context);
    return shows_failure ? injected_status : CL_SUCCESS;
}

cl_int clFinish(cl_command_queue handle) {
    ENTER(clFinish, handle);
    const Queue* queue = call.machine.queue_of(handle);
    if (queue == nullptr) {
        return CL_INVALID_COMMAND_QUEUE;
    }
    const CommandPtr last = queue->live.empty() ? nullptr : queue->live.back();
    if (last) {
        call.machine.wait(call.lock, last);
    }
    return call.fails() || (last && last->failed()) ? injected_status : CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
    ENTER(clWaitForEvents, count, events);
    std::vector<CommandPtr> commands;
    for (cl_event event : std::span(events, count)) {
        commands.push_back(call.machine.event_of(event));
        if (!commands.back()) {
            return CL_INVALID_EVENT;
        }
        if (commands.back()->context != commands.front()->context) {
            call.machine.violation("one wait names events of two contexts");
            return CL_INVALID_CONTEXT;
        }
    }
    cl_int status = commands.empty() ? CL_INVALID_VALUE : CL_SUCCESS;
    for (const CommandPtr& command : commands) {
        call.machine.wait(call.lock, command, true);
        status = command->failed() ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
    }
    return call.fails() ? injected_status : status;
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, size_t room, void* to, size_t* size) {
    ENTER(clGetEventInfo, event, what, room, to, size);
    const CommandPtr command = call.machine.event_of(event);
    if (!command) {
        return CL_INVALID_EVENT;
    }
    switch (what) {
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return !command->first_poll && call.fails()
                   ? injected_status
                   : answer(call.machine.poll(*command), room, to, size);
    case CL_EVENT_CONTEXT:
        return answer(command->context, room, to, size);
    case CL_EVENT_COMMAND_QUEUE:
        return answer(command->queue != nullptr ? command->queue->real.get() : nullptr, room, to,
                      size);
    default:
        return CL_INVALID_VALUE;
    }
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t room, void* to,
                               size_t* size) {
    ENTER(clGetEventProfilingInfo, event, what, room, to, size);
    const CommandPtr command = call.machine.event_of(event);
    if (!command || command->queue == nullptr || !command->queue->profiling ||
        command->status != CL_COMPLETE) {
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    }
    const Time time = what < CL_PROFILING_COMMAND_END ? command->started : command->ended;
    const cl_ulong nanoseconds = std::chrono::nanoseconds(time.time_since_epoch()).count();
    return call.fails() ? injected_status : answer(nanoseconds, room, to, size);
}

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
    ENTER(clCreateUserEvent, context, status);
    if (call.fails()) {
        return refuse(status, injected_status);
    }
    const auto command = std::make_shared<Command>();
    command->name = "a user event";
    command->context = context;
    command->status = CL_SUBMITTED;
    if (status != nullptr) {
        *status = CL_SUCCESS;
    }
    return call.machine.make_event(command);
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
    ENTER(clSetUserEventStatus, event, status);
    const CommandPtr command = call.machine.event_of(event);
    if (!command || command->queue != nullptr || command->finished()) {
        return CL_INVALID_EVENT;
    }
    command->status = status;
    call.machine.changed.notify_all();
    return CL_SUCCESS;
}

cl_int clSetEventCallback(cl_event event, cl_int when, void (*notify)(cl_event, cl_int, void*),
                          void* user) {
    ENTER(clSetEventCallback, event, when, notify, user);
    const CommandPtr command = call.machine.event_of(event);
    if (!command || when != CL_COMPLETE) {
        return CL_INVALID_VALUE;
    }
    if (call.fails()) {
        return injected_status;
    }
    call.machine.call_back(*command, [=](cl_int status) { notify(event, status, user); });
    return CL_SUCCESS;
}

// NOLINTEND(readability-identifier-naming)
