// Events, and waiting for them and for queues.
#include "layer/calls/entry.hpp"

namespace clmulti::detail::layer {
namespace {

// An event of the driver's keeps no record alive, and another thread may release all else.

std::shared_ptr<Context> context_of(cl_event drivers) {
    return Registry<Context>::share(ask<cl_context>(clGetEventInfo, drivers, CL_EVENT_CONTEXT));
}

cl_command_queue queue_of(cl_event drivers) {
    return ask<cl_command_queue>(clGetEventInfo, drivers, CL_EVENT_COMMAND_QUEUE);
}

cl_int finish(cl_command_queue handle) {
    Queue* queue = Registry<Queue>::find(handle);
    if (queue == nullptr) {
        return driver.clFinish(handle);
    }
    const double since = now();
    Context& context = *queue->context;
    Lock lock(context.mutex);
    cl_int status = context.await(lock, Mark(queue->mark));
    // Commands that bypass the layer are not counted, so the driver is asked unless deferring is
    // on.
    if (const std::uint64_t forwarded = queue->forwarded;
        status == CL_SUCCESS && (forwarded > queue->finished || !context.may_defer)) {
        lock.unlock();
        status = driver.clFinish(handle);
        lock.lock();
        queue->note_finished(forwarded);
    }
    context.note_blocked(BlockingCall::Finish, since);
    lock.unlock();
    give_time_to(queue->callbacks);
    return status;
}

/// An in-order queue has finished once its last event has.
void note_complete(cl_event drivers) {
    if (const std::shared_ptr<Queue> queue = Registry<Queue>::share(queue_of(drivers))) {
        Lock lock(queue->context->mutex);
        if (queue->last_event == drivers && queue->is_in_order() &&
            queue->context->calls_in_driver == 0) {
            queue->note_finished(queue->forwarded);
        }
        lock.unlock();
        give_time_to(queue->callbacks);
    }
}

cl_int wait_for_own(std::span<Event* const> events) {
    cl_int status = CL_SUCCESS;
    // The last first, since the others have mostly ended by then.
    // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the views of libstdc++
    for (auto event = events.rbegin(); event != events.rend(); ++event) {
        status = (*event)->wait() < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : status;
    }
    for (const Event* event : events) {
        give_time_to(event->callbacks);
    }
    return status;
}

cl_int wait_for_events(cl_uint count, const cl_event* list) {
    const std::span<const cl_event> all = WaitList{count, list}.events();
    if (std::ranges::count(all, nullptr) > 0) {
        return CL_INVALID_EVENT;
    }
    const double since = now();
    boost::container::small_vector<Event*, 8> own;
    boost::container::small_vector<cl_event, 8> drivers;
    for (cl_event each : all) {
        if (Event* event = Event::behind(each)) {
            own.push_back(event);
        } else {
            drivers.push_back(each);
        }
    }
    const std::shared_ptr<Context> context = !drivers.empty() ? context_of(drivers.front())
                                             : !own.empty()   ? own.front()->queue->context
                                                              : nullptr;
    if (std::ranges::any_of(own, [&](Event* event) { return event->queue->context != context; })) {
        return CL_INVALID_CONTEXT;
    }
    if (context == nullptr) {
        return driver.clWaitForEvents(count, list);
    }
    const cl_int of_driver =
        drivers.empty()
            ? CL_SUCCESS
            : driver.clWaitForEvents(static_cast<cl_uint>(drivers.size()), drivers.data());
    const cl_int of_own = wait_for_own({own.data(), own.size()});
    if (of_driver == CL_SUCCESS && !drivers.empty()) {
        note_complete(drivers.back());
    }
    const Lock lock(context->mutex);
    context->note_blocked(BlockingCall::WaitForEvents, since);
    return of_driver != CL_SUCCESS ? of_driver : of_own;
}

cl_int get_event_info(cl_event handle, cl_uint name, std::size_t room, void* value,
                      std::size_t* size) {
    const Event* event = Event::behind(handle);
    if (event == nullptr) {
        return driver.clGetEventInfo(handle, name, room, value, size);
    }
    const Question question{room, value, size};
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return question.answer(event->queue->handle());
    case CL_EVENT_CONTEXT:
        return question.answer(event->context().handle());
    case CL_EVENT_COMMAND_TYPE:
        return question.answer(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return question.answer(event->status());
    case CL_EVENT_REFERENCE_COUNT:
        return question.answer(event->references.load());
    default:
        return CL_INVALID_VALUE;
    }
}

/// A queue that profiles has only the driver's events.
cl_int get_profiling_info(cl_event handle, cl_uint name, std::size_t room, void* value,
                          std::size_t* size) {
    return Event::behind(handle) != nullptr
               ? CL_PROFILING_INFO_NOT_AVAILABLE
               : driver.clGetEventProfilingInfo(handle, name, room, value, size);
}

/// The callback may enqueue a command from one of the driver's threads, which then must not wait
/// for deferred work that needs that thread.
cl_int set_drivers_callback(cl_event event, cl_int at_status, Event::Callback callback,
                            void* data) {
    if (event == nullptr || callback == nullptr || queue_of(event) == nullptr ||
        ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE) {
        return driver.clSetEventCallback(event, at_status, callback, data);
    }
    const std::shared_ptr<Queue> queue = Registry<Queue>::share(queue_of(event));
    if (queue) {
        Lock lock(queue->context->mutex);
        queue->held = queue->forwarded;
        queue->context->await(lock, queue->context->everything());
    }
    // Drivers report the earlier states with the event locked, where a callback can do little.
    const std::shared_ptr<Context> context = context_of(event);
    return at_status == CL_COMPLETE && context && context->runtime.shares_host_cores()
               ? relay_callback(event, queue, callback, data)
               : driver.clSetEventCallback(event, at_status, callback, data);
}

cl_int set_event_callback(cl_event handle, cl_int at_status, Event::Callback callback, void* data) {
    Event* event = Event::behind(handle);
    if (event == nullptr) {
        return set_drivers_callback(handle, at_status, callback, data);
    }
    if (callback == nullptr || at_status < CL_COMPLETE || at_status > CL_SUBMITTED) {
        return CL_INVALID_VALUE;
    }
    event->call_back(at_status, callback, data);
    return CL_SUCCESS;
}

cl_event create_user_event(cl_context handle, cl_int* status) {
    cl_event event = driver.clCreateUserEvent(handle, status);
    if (Context* context = event != nullptr ? Registry<Context>::find(handle) : nullptr) {
        const Lock lock(context->mutex);
        ++context->unset_user_events;
    }
    return event;
}

cl_int set_user_event_status(cl_event event, cl_int to) {
    if (Event::behind(event) != nullptr) {
        return CL_INVALID_EVENT;
    }
    // Once it is set, another thread may release the event.
    const std::shared_ptr<Context> context = event != nullptr ? context_of(event) : nullptr;
    const cl_int status = driver.clSetUserEventStatus(event, to);
    if (status == CL_SUCCESS) {
        resume_releases_for(event);
    }
    // One that fails may fail commands that are enqueued later, so it stays counted.
    if (context && status == CL_SUCCESS && to == CL_COMPLETE) {
        const Lock lock(context->mutex);
        context->unset_user_events -= context->unset_user_events > 0 ? 1 : 0;
    }
    return status;
}

// These two serve a forked child too, which inherits the layer's events.

cl_int retain_event(cl_event handle) {
    Event* event = Event::behind(handle);
    if (event == nullptr) {
        return driver.clRetainEvent(handle);
    }
    ++event->references;
    return CL_SUCCESS;
}

cl_int release_event(cl_event handle) {
    Event* event = Event::behind(handle);
    if (event == nullptr) {
        return driver.clReleaseEvent(handle);
    }
    event->release();
    return CL_SUCCESS;
}

} // namespace

void intercept_events() {
    intercept<&Table::clFinish, finish>();
    intercept<&Table::clWaitForEvents, wait_for_events>();
    intercept<&Table::clGetEventInfo, get_event_info>();
    intercept<&Table::clGetEventProfilingInfo, get_profiling_info>();
    intercept<&Table::clSetEventCallback, set_event_callback>();
    intercept<&Table::clCreateUserEvent, create_user_event>();
    intercept<&Table::clSetUserEventStatus, set_user_event_status>();
    layer_table.clRetainEvent = retain_event;
    layer_table.clReleaseEvent = release_event;
}

} // namespace clmulti::detail::layer
