// The events of deferred commands. Those of forwarded ones are the driver's own.
#pragma once

#include "layer/state/context.hpp"

#include <span>

namespace clmulti::detail::layer {

/// The layer's functions. Entries that are null leave the call to the driver.
extern cl_icd_dispatch layer_table;

struct Event {
    using Callback = void (*)(cl_event, cl_int, void*);

    Event(Queue& of, cl_command_type command)
        : queue(of.shared_from_this()), mark(of.mark), type(command) {}

    /// Null for an event of the driver's.
    static Event* behind(cl_event handle) {
        const cl_icd_dispatch* first_word = nullptr;
        if (handle != nullptr) {
            std::memcpy(&first_word, handle, sizeof(void*));
        }
        return first_word == &layer_table ? reinterpret_cast<Event*>(handle) : nullptr;
    }
    cl_event handle() { return reinterpret_cast<cl_event>(this); }
    Context& context() const { return *queue->context; }

    void release();
    /// As CL_EVENT_COMMAND_EXECUTION_STATUS.
    cl_int status() const;
    /// Returns CL_COMPLETE or the failure.
    cl_int wait() const;
    /// `callback` runs on a thread of the layer's, unless the event has that status already.
    void call_back(cl_int at_status, Callback callback, void* data);

    /// Every OpenCL object begins with the table of its functions.
    const cl_icd_dispatch* const table = &layer_table;
    const std::shared_ptr<Queue> queue;
    const Mark mark;
    const cl_command_type type;
    std::atomic<cl_uint> references = 1;
    /// Those that have not returned.
    std::atomic<std::size_t> callbacks = 0;
};

/// As clSetEventCallback() with CL_COMPLETE, for an event of the driver's, but `callback` runs on a
/// thread of the layer's. A CPU's driver would run it on one that runs kernels, where a call that
/// waits for deferred work could wait for ever. `queue` is the event's, or null.
cl_int relay_callback(cl_event event, const std::shared_ptr<Queue>& queue, Event::Callback callback,
                      void* data);

/// OpenCL does not promise that callbacks have run when a wait returns, but on many drivers they
/// have. So a wait gives them a moment. It cannot give more, as they may need the waiting thread.
void give_time_to(const std::atomic<std::size_t>& callbacks);
void give_time_to_all_callbacks();

/// As a call was given it, so perhaps not valid.
struct WaitList {
    cl_uint count = 0;
    const cl_event* list = nullptr;

    bool is_well_formed() const { return (count == 0) == (list == nullptr); }
    std::span<const cl_event> events() const { return {list, list == nullptr ? 0 : count}; }
};

} // namespace clmulti::detail::layer
