#include "layer/calls/enqueue.hpp"

#include "execute/launch/variant_guard.hpp"

namespace clmulti::detail::layer {
namespace {

/// A program that never waits is made to, before the records of its commands grow past this.
constexpr std::size_t most_records = 65536;

/// Whether a deferred command needs no more than the gate to follow this event.
bool is_behind_gate(cl_event event, const Context& context) {
    if (event == nullptr ||
        ask<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT) != context.handle()) {
        return false;
    }
    const auto status = ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, -1);
    return status == CL_COMPLETE ||
           (status > 0 &&
            ask<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) != nullptr);
}

bool is_unset_user_event(cl_event event) {
    return event != nullptr && Event::behind(event) == nullptr &&
           ask<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE) == nullptr &&
           ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
}

} // namespace

std::shared_ptr<Queue> stand_in_for(cl_command_queue handle) {
    const std::shared_ptr<Context> context =
        Registry<Context>::share(ask<cl_context>(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT));
    if (!context || clRetainCommandQueue(handle) != CL_SUCCESS) {
        return nullptr;
    }
    auto queue = std::make_shared<Queue>(
        handle, *context, ask<cl_device_id>(clGetCommandQueueInfo, handle, CL_QUEUE_DEVICE),
        ask<cl_command_queue_properties>(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES));
    Lock lock(context->mutex);
    context->stop_deferring(lock);
    return queue;
}

Enqueue::Enqueue(Queue& to, WaitList waits, cl_event* event)
    : queue_(to), context_(*to.context), waits_(waits), event_(event), lock_(context_.mutex) {
    if (context_.backlog.run_count() + context_.host_hazards.size() > most_records) {
        context_.await(lock_, context_.everything());
    }
}

std::optional<PassReason> Enqueue::obstacle() {
    if (is_profiled()) {
        return PassReason::Profiling;
    }
    // While releases are postponed, even for another context, deferred work would pile up memory.
    if (!context_.may_wait_for_host() && context_.may_defer && context_.calls_in_driver == 0 &&
        !are_releases_postponed() && queue_.device_index() && accepts_wait_list()) {
        return std::nullopt;
    }
    return context_.unset_user_events > 0 ? PassReason::UnsetUserEvent : PassReason::Other;
}

bool Enqueue::accepts_wait_list() const {
    return waits_.is_well_formed() && std::ranges::all_of(waits_.events(), [&](cl_event each) {
               const Event* own = Event::behind(each);
               return own != nullptr ? &own->context() == &context_
                                     : is_behind_gate(each, context_);
           });
}

Buffer* Enqueue::buffer(cl_mem memory) const {
    Buffer* found = Registry<Buffer>::find(memory);
    return found != nullptr && found->context.get() == &context_ ? found : nullptr;
}

void Enqueue::begin_deferring() {
    if (context_.has_forwarded) {
        context_.close_gate();
        VariantGuard::of_this_process().forget_variants();
    }
}

/// The scheduler keeps conflicting commands in the order of their calls, which any wait list
/// agrees with. So a wait list only widens what the queue's later events stand for.
void Enqueue::end_deferring(cl_command_type type) {
    for (cl_event each : waits_.events()) {
        const Event* own = Event::behind(each);
        if (own == nullptr || own->queue.get() != &queue_) {
            queue_.mark.any =
                std::max(queue_.mark.any, own != nullptr ? own->mark.end() : context_.gate_end);
        }
    }
    context_.policy.note_deferred();
    if (event_ != nullptr) {
        *event_ = (new Event(queue_, type))->handle();
    }
}

cl_int Enqueue::block(BlockingCall call) {
    const double since = now();
    const cl_int status = context_.await(lock_, Mark(queue_.mark));
    context_.note_blocked(call, since);
    return status;
}

void Enqueue::hand_over(cl_mem memory, bool writes) const {
    if (Buffer* known = memory == nullptr ? nullptr : buffer(memory)) {
        known->for_driver(writes);
    }
}

cl_int Enqueue::begin_forwarding() {
    const bool may_await_user = waits_.count > 0 && context_.unset_user_events > 0;
    if (!context_.backlog.empty() || may_await_user) {
        // Counted already, so that no other thread defers a command meanwhile.
        ++context_.calls_in_driver;
        context_.await(lock_, context_.everything());
        if (may_await_user) {
            stop_releasing();
        }
        --context_.calls_in_driver;
    }
    if (context_.failure != CL_SUCCESS) {
        return context_.failure;
    }
    may_wait_for_host_ |= may_await_user;
    return std::ranges::any_of(waits_.events(), Event::behind) ? drop_own_events() : CL_SUCCESS;
}

/// OpenCL forbids releases while a command waits for a user event. Those that the program has
/// asked for are finished first, since it may wait for their callbacks.
void Enqueue::stop_releasing() {
    lock_.unlock();
    if (const std::shared_ptr<Core>* core = context_.runtime.core()) {
        (*core)->engine().finish_releases();
    }
    for (cl_event each : waits_.events()) {
        if (is_unset_user_event(each)) {
            postpone_releases_for(each);
            // Another thread may have set it just before.
            if (!is_unset_user_event(each)) {
                resume_releases_for(each);
            }
        }
    }
    lock_.lock();
}

/// Their commands have all ended by now.
cl_int Enqueue::drop_own_events() {
    for (cl_event each : waits_.events()) {
        if (const Event* own = Event::behind(each); own == nullptr) {
            drivers_events_.push_back(each);
        } else if (&own->context() != &context_) {
            return CL_INVALID_CONTEXT;
        }
    }
    if (drivers_events_.empty() && needs_wait_list_) {
        completed_ = create<cl::Event>("clCreateUserEvent", clCreateUserEvent, context_.handle());
        check(clSetUserEventStatus(completed_(), CL_COMPLETE), "clSetUserEventStatus");
        drivers_events_.push_back(completed_());
    }
    waits_ = {static_cast<cl_uint>(drivers_events_.size()),
              drivers_events_.empty() ? nullptr : drivers_events_.data()};
    return CL_SUCCESS;
}

void Enqueue::end_forwarding(bool is_enqueued, std::uint64_t earlier) {
    --context_.calls_in_driver;
    if (is_enqueued) {
        context_.has_forwarded = true;
        ++queue_.forwarded;
        queue_.held = may_wait_for_host_ ? queue_.forwarded : queue_.held;
        // If another thread's call overlapped this one, either command may be the last.
        const bool is_last = queue_.forwarded == earlier + 1;
        queue_.last_event = is_last && event_ != nullptr ? *event_ : nullptr;
    }
}

/// The command followed the first `earlier` of its queue, and perhaps some of other threads.
void Enqueue::end_blocking(BlockingCall call, double since, std::uint64_t earlier) {
    // A write may return once its data has been copied aside.
    if (queue_.is_in_order() && call != BlockingCall::WriteBuffer) {
        queue_.note_finished(queue_.forwarded == earlier + 1 ? earlier + 1 : earlier);
    }
    context_.note_blocked(call, since);
    if (queue_.callbacks > 0) {
        lock_.unlock();
        give_time_to(queue_.callbacks);
        lock_.lock();
    }
}

} // namespace clmulti::detail::layer
