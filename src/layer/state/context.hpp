// A context of the program's and its queues.
//
// A command is either *deferred*, to the context's scheduler, or *forwarded* to the driver. The two
// kinds never run at once. A forwarded command first waits for all deferred ones, and deferred
// commands are put behind a *gate*, which opens when the forwarded ones have ended. So neither side
// needs to know what the other touches.
#pragma once

#include "core/submission.hpp"
#include "layer/driver.hpp"
#include "layer/policy.hpp"
#include "layer/state/backlog.hpp"
#include "layer/state/host_memory.hpp"
#include "layer/state/registry.hpp"
#include "layer/state/runtime.hpp"
#include "layer/state/shadows.hpp"
#include "layer/tally.hpp"

#include <unordered_set>

namespace clmulti::detail::layer {

struct Buffer;

using Lock = std::unique_lock<std::mutex>;

/// All that follows `mutex`, here and in the records of its objects, needs that lock. Nothing waits
/// for a device while it is held: the functions that take a Lock let go of it meanwhile.
struct Context : std::enable_shared_from_this<Context> {
    using Handle = cl_context;

    explicit Context(cl_context created);

    /// For as long as deferred commands exist.
    const std::shared_ptr<Core>& core() const { return *runtime.core(); }

    /// Gives a command that was just submitted to the queue, which may be null.
    void note_submitted(Queue* queue, const Receipt& receipt);
    Mark everything() const { return {nullptr, {}, backlog.end()}; }
    /// Waits for the deferred commands before the mark, and gives their status.
    cl_int await(Lock& lock, const Mark& mark);
    /// Does not wait.
    bool has_reached(Lock& lock, const Mark& mark);

    /// Whether forwarded commands may be waiting for the program to do something. A wait behind
    /// them could then never end, so nothing is deferred until they have.
    bool may_wait_for_host();
    void forget_ended_queues();
    /// Puts later deferred commands behind all that have been forwarded.
    void close_gate();

    /// Ends the stretch, for a call that blocked from `since` until now.
    void note_blocked(BlockingCall call, double since);
    /// Brings all data back to the driver, which gets every later call.
    void stop_deferring(Lock& lock);
    /// The same for all contexts, those that are made later too.
    static void stop_deferring_everywhere();
    static inline std::atomic<bool> has_stopped_everywhere = false;
    /// Before the program allocates. Contexts whose devices have no room for the layer's memory
    /// too stop deferring, and free it.
    static void make_room_for(std::size_t bytes);

    const cl::Context handle;
    Runtime runtime;

    std::mutex mutex;
    bool may_defer;
    Policy policy;
    Tally* last_kernel = &Tally::of({});

    Backlog backlog;
    /// The first failure of a deferred command. As on most drivers, all later waits report it.
    cl_int failure = CL_SUCCESS;
    Ticket good_until{};
    /// A blocking call has returned without waiting for the commands before this. Their events
    /// must never be seen incomplete.
    Ticket promised_until{};
    HostHazards host_hazards;
    Shadows shadows;
    std::unordered_set<Buffer*> shadowed;

    std::vector<Queue*> queues;
    /// A marker for each queue that was released with forwarded commands in flight.
    std::vector<cl::Event> ends_of_released_queues;
    /// Forwarded calls that have not returned yet.
    std::size_t calls_in_driver = 0;
    /// Some have been forwarded since the gate was last closed.
    bool has_forwarded = false;
    Ticket gate_end{};
    std::size_t unset_user_events = 0;
    Regions mapped;
    Regions own_svm;

private:
    void keep_room(std::size_t bytes);

    bool has_freed_memory_ = false;
};

struct Queue : std::enable_shared_from_this<Queue> {
    using Handle = cl_command_queue;

    Queue(cl_command_queue created, Context& owner, cl_device_id on,
          cl_command_queue_properties given);
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;
    ~Queue();

    /// Its place in the started core, if it has one.
    std::optional<DeviceIndex> device_index();
    bool is_in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
    void note_finished(std::uint64_t count) { finished = std::max(finished, count); }

    const std::shared_ptr<Context> context;
    const cl::CommandQueue handle;
    cl_device_id device;
    const cl_command_queue_properties properties;
    /// Callbacks on its commands that the layer is to make, and that have not returned.
    std::atomic<std::size_t> callbacks = 0;

    /// After its last deferred command.
    Mark mark{this};

    // Its forwarded commands are counted: all of them, those that have ended, those that the gate
    // waits for, and those up to the last that may wait for the host.
    std::uint64_t forwarded = 0;
    std::uint64_t finished = 0;
    std::uint64_t gated = 0;
    std::uint64_t held = 0;
    /// Of the last of them, if the program asked for it. It may have been released.
    cl_event last_event = nullptr;

private:
    std::optional<DeviceIndex> index_;
};

} // namespace clmulti::detail::layer
