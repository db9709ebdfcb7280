// One `clEnqueue...` call on its way to the scheduler or to the driver.
#pragma once

#include "layer/calls/entry.hpp"
#include "layer/state/buffer.hpp"

namespace clmulti::detail::layer {

/// Holds the context's lock. A command is deferred only if the driver is certain to accept it.
/// In any doubt it is forwarded, so that errors are the driver's own.
class Enqueue {
public:
    Enqueue(Queue& to, WaitList waits, cl_event* event);

    Queue& queue() const { return queue_; }
    Context& context() const { return context_; }

    // To defer: ask verdict_on() and obstacle(), admit the buffers, and call defer().

    Policy::Verdict verdict_on(const Candidate& command) {
        return context_.policy.judge(command, now);
    }
    /// The program may ask for its times, which a launch inside a merged one does not have.
    bool is_profiled() const {
        return event_ != nullptr && (queue_.properties & CL_QUEUE_PROFILING_ENABLE) != 0;
    }
    /// What keeps any command of this queue and wait list from being deferred now. The core must
    /// have started.
    std::optional<PassReason> obstacle();
    /// The buffer, if it is one of this context.
    Buffer* buffer(cl_mem memory) const;
    /// Waits for the deferred commands before `end`.
    void await(Ticket end) { context_.await(lock_, {nullptr, {}, end}); }
    /// `submit()` returns a Receipt, or nothing for a marker. False if the core refused the
    /// command, which must then be forwarded.
    template <class Submit> bool defer(cl_command_type type, const Submit& submit) {
        try {
            begin_deferring();
            if constexpr (std::is_void_v<decltype(submit())>) {
                submit();
            } else {
                context_.note_submitted(&queue_, submit());
            }
        } catch (const Error&) {
            return false;
        }
        end_deferring(type);
        return true;
    }
    /// After defer(), for a blocking call.
    cl_int block(BlockingCall call);

    // To forward: hand over the memory that it touches, and call forward().

    void hand_over(cl_mem memory, bool writes) const;
    /// The command may not end until the program does something more.
    void may_wait_for_host() { may_wait_for_host_ = true; }
    /// To the driver, an empty wait list would mean something else than one that is over.
    void needs_wait_list() { needs_wait_list_ = true; }
    /// `call(count, list, event)` makes the driver's call and returns its status. With `blocking`,
    /// the command has ended when it returns.
    template <class Call> cl_int forward(std::optional<BlockingCall> blocking, const Call& call) {
        const double since = blocking ? now() : 0;
        if (const cl_int refusal = begin_forwarding(); refusal != CL_SUCCESS) {
            return refusal;
        }
        const std::uint64_t earlier = queue_.forwarded;
        ++context_.calls_in_driver;
        lock_.unlock();
        const cl_int status = call(waits_.count, waits_.list, event_);
        lock_.lock();
        end_forwarding(status == CL_SUCCESS, earlier);
        if (blocking && status == CL_SUCCESS) {
            end_blocking(*blocking, since, earlier);
        }
        return status;
    }

private:
    bool accepts_wait_list() const;
    void begin_deferring();
    void end_deferring(cl_command_type type);
    cl_int begin_forwarding();
    void stop_releasing();
    cl_int drop_own_events();
    void end_forwarding(bool is_enqueued, std::uint64_t earlier);
    void end_blocking(BlockingCall call, double since, std::uint64_t earlier);

    Queue& queue_;
    Context& context_;
    WaitList waits_;
    cl_event* event_;
    bool may_wait_for_host_ = false;
    bool needs_wait_list_ = false;
    boost::container::small_vector<cl_event, 8> drivers_events_;
    cl::Event completed_;
    Lock lock_;
};

/// A record for one call on a queue that has none, such as one that the program has released and
/// then got back from an event. The layer cannot follow it, so its context stops deferring. Null if
/// the driver does not know the queue either.
std::shared_ptr<Queue> stand_in_for(cl_command_queue handle);

/// Returns `body(Enqueue&, in_driver)`, where `in_driver` suits Enqueue::forward().
template <class Call, class Body>
cl_int with_queue(cl_command_queue handle, WaitList waits, cl_event* event, const Call& in_driver,
                  const Body& body) {
    Queue* queue = Registry<Queue>::find(handle);
    const std::shared_ptr<Queue> stand_in = queue == nullptr ? stand_in_for(handle) : nullptr;
    queue = stand_in ? stand_in.get() : queue;
    if (queue == nullptr) {
        return in_driver(waits.count, waits.list, event);
    }
    Enqueue call(*queue, waits, event);
    return body(call, in_driver);
}

/// Sizes that differ by less than a factor of two are alike.
inline std::size_t key_of(std::size_t what, std::size_t size) {
    return what * 64 + static_cast<std::size_t>(std::bit_width(size));
}

} // namespace clmulti::detail::layer
