#include "layer/state/context.hpp"

#include "layer/postponed_releases.hpp"
#include "layer/state/buffer.hpp"
#include "platform/process.hpp"

namespace clmulti::detail::layer {
namespace {

/// The last comes first, since the others have mostly ended by the time it has.
template <class Test> bool all_tickets(const Backlog::Runs& runs, const Test& test) {
    return test(Ticket{number(runs.back().end) - 1}) &&
           std::ranges::all_of(runs, [&](const Backlog::Run& run) {
               Ticket ticket = run.begin;
               while (ticket < run.end && test(ticket)) {
                   ticket = advanced(ticket, 1);
               }
               return ticket == run.end;
           });
}

/// Gives the status of the first failure that it meets, but waits for all the commands.
cl_int wait_for(Engine& engine, const Backlog::Runs& runs, bool is_all) {
    cl_int status = CL_SUCCESS;
    const auto attempt = [&](const auto& wait) {
        try {
            wait();
        } catch (const Error& error) {
            const cl_int own = error.status() < 0 ? error.status() : CL_OUT_OF_RESOURCES;
            status = status == CL_SUCCESS ? own : status;
        }
        return true;
    };
    if (is_all) {
        // Faster than one by one, but it tells of no failure.
        attempt([&] { engine.wait_for_all(); });
    }
    all_tickets(runs, [&](Ticket ticket) { return attempt([&] { engine.wait(ticket); }); });
    attempt([&] { engine.throw_unseen_failure(); });
    return status;
}

} // namespace

Context::Context(cl_context created)
    : handle(created), runtime(handle), may_defer(runtime.is_possible() && !has_stopped_everywhere),
      policy(basis_of_policy()) {}

void Context::note_submitted(Queue* queue, const Receipt& receipt) {
    backlog.add(queue, receipt.ticket);
    if (queue != nullptr) {
        queue->mark.own = backlog.end();
    }
}

cl_int Context::await(Lock& lock, const Mark& mark) {
    if (const Backlog::Runs runs = backlog.before(mark); !runs.empty()) {
        const bool is_all = backlog.is_all(runs);
        const Ticket known_good = backlog.begin();
        lock.unlock();
        const cl_int status = wait_for(core()->engine(), runs, is_all);
        lock.lock();
        if (status != CL_SUCCESS && failure == CL_SUCCESS) {
            failure = status;
            good_until = known_good;
            may_defer = false;
        }
        backlog.remove_before(mark);
        host_hazards.forget_before(backlog.begin());
    }
    return mark.end() > good_until ? failure : CL_SUCCESS;
}

bool Context::has_reached(Lock& lock, const Mark& mark) {
    const Backlog::Runs runs = backlog.before(mark);
    if (runs.empty()) {
        return true;
    }
    lock.unlock();
    const bool is_done =
        all_tickets(runs, [&](Ticket ticket) { return core()->engine().is_done(ticket); });
    lock.lock();
    return is_done;
}

bool Context::may_wait_for_host() {
    forget_ended_queues();
    return !ends_of_released_queues.empty() ||
           std::ranges::any_of(queues, [](Queue* queue) { return queue->held > queue->finished; });
}

void Context::forget_ended_queues() {
    std::erase_if(ends_of_released_queues, [](const cl::Event& end) {
        const auto status = ask<cl_int>(clGetEventInfo, end(), CL_EVENT_COMMAND_EXECUTION_STATUS);
        if (status == CL_COMPLETE) {
            end.wait(); // Only this makes what the queue wrote visible.
        }
        return status <= CL_COMPLETE;
    });
}

void Context::close_gate() {
    for (Queue* queue : queues) {
        if (queue->forwarded > std::max(queue->finished, queue->gated)) {
            cl_event marker = nullptr;
            check(clEnqueueMarkerWithWaitList(queue->handle(), 0, nullptr, &marker),
                  "clEnqueueMarkerWithWaitList");
            Gate gate{{marker, clReleaseEvent}};
            check(clFlush(queue->handle()), "clFlush");
            note_submitted(queue, submit(*core(), std::move(gate)));
            gate_end = backlog.end();
            queue->gated = queue->forwarded;
        }
    }
    has_forwarded = false;
}

void Context::note_blocked(BlockingCall call, double since) {
    const double time = now();
    last_kernel->count_blocking(call, time - since);
    policy.end_stretch(time);
    renew_exit_handler(After::ProgramsWork);
    if (runtime.core() != nullptr) {
        policy.note_compiles(core()->engine().builder().background().optional_jobs_done());
    }
}

void Context::stop_deferring(Lock& lock) {
    may_defer = false;
    while (!shadowed.empty()) {
        (*shadowed.begin())->leave_to_driver();
    }
    await(lock, everything());
}

void Context::stop_deferring_everywhere() {
    has_stopped_everywhere = true;
    for (const std::shared_ptr<Context>& context : Registry<Context>::all_records()) {
        Lock lock(context->mutex);
        context->stop_deferring(lock);
    }
}

void Context::make_room_for(std::size_t bytes) {
    if (Headroom::is_in_doubt(bytes)) {
        for (const std::shared_ptr<Context>& context : Registry<Context>::all_records()) {
            context->keep_room(bytes);
        }
    }
}

void Context::keep_room(std::size_t bytes) {
    Lock lock(mutex);
    if (!runtime.headroom().has_been_asked() || has_freed_memory_) {
        return;
    }
    if (may_wait_for_host() || are_releases_postponed()) {
        Headroom::stay_in_doubt();
        return;
    }
    lock.unlock();
    if (runtime.headroom().is_enough(bytes)) {
        return;
    }
    lock.lock();
    has_freed_memory_ = true;
    stop_deferring(lock);
    shadows.drop_idle();
    lock.unlock();
    if (runtime.core() != nullptr) {
        Engine& engine = core()->engine();
        try {
            engine.finish_releases();
            engine.inspect(false, [&](Scheduler& /*locked*/) { engine.memory().give_back_idle(); });
        } catch (const Error&) {
            // The program's allocation may still succeed.
        }
    }
}

Queue::Queue(cl_command_queue created, Context& owner, cl_device_id on,
             cl_command_queue_properties given)
    : context(owner.shared_from_this()), handle(created), device(on), properties(given) {
    const Lock lock(context->mutex);
    context->queues.push_back(this);
}

Queue::~Queue() {
    const Lock lock(context->mutex);
    std::erase(context->queues, this);
    if (context->may_defer && (forwarded > std::max(finished, gated) || held > finished)) {
        context->forget_ended_queues();
        cl::Event marker;
        if (clEnqueueMarkerWithWaitList(handle(), 0, nullptr, &marker()) == CL_SUCCESS &&
            clFlush(handle()) == CL_SUCCESS) {
            context->ends_of_released_queues.push_back(std::move(marker));
        } else {
            context->may_defer = false;
        }
    }
}

std::optional<DeviceIndex> Queue::device_index() {
    if (!index_) {
        const Topology& topology = context->core()->engine().topology();
        for (std::size_t d = 0; d < topology.size(); ++d) {
            index_ = topology[device_at(d)].device() == device ? device_at(d) : index_;
        }
    }
    return index_;
}

} // namespace clmulti::detail::layer
