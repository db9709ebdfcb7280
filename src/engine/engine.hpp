// The running part of a runtime, as its callers see it: they submit calls and wait for them.
#pragma once

#include "engine/dispatcher.hpp"
#include "platform/process.hpp"

namespace clmulti::detail {

/// Every member may be called from any thread. Submitting takes no lock.
class Engine final : public ExitListener {
public:
    /// Calls may be made while the result, or a copy of it, lives. Events keep the rest working.
    static std::shared_ptr<Engine> start(Topology topology, const EngineSettings& settings);

    const Topology& topology() const { return pipeline_.topology; }
    const Devices& devices() const { return pipeline_.scheduler.devices(); }
    const EngineSettings& settings() const { return pipeline_.settings; }
    Builder& builder() { return pipeline_.builder; }
    MoveKernels& move_kernels() { return pipeline_.move_kernels; }
    const Memory& memory() const { return pipeline_.memory; }

    /// Takes the next place in program order, blocking while the pending list is full. The ticket
    /// must then be published, whatever happens.
    Ticket claim() {
        refuse_if_unusable();
        const Ticket ticket = pipeline_.pending.claim();
        if (!pipeline_.pending.has_room(ticket)) {
            wait_for_room(ticket);
        }
        return ticket;
    }
    Command& command(Ticket ticket) { return pipeline_.pending.command(ticket); }
    /// Returns what the call's Event must hold.
    std::shared_ptr<Engine> publish(Ticket ticket) {
        std::shared_ptr<Engine> owner = pipeline_.event_owners.for_this_thread();
        pipeline_.pending.publish(ticket);
        pipeline_.work_arrived.ring();
        return owner;
    }

    /// The same for a launch, which this thread may then start itself.
    std::shared_ptr<Engine> publish(Ticket ticket, const Launch& launch) {
        const bool starts_it = pipeline_.policy.may_spin() && pipeline_.head_start.takes(launch);
        std::shared_ptr<Engine> owner = publish(ticket);
        if (starts_it) {
            take_free_turn();
        }
        return owner;
    }

    /// Frees the buffer once the calls made so far are done with it, and lets go of `other` when
    /// they have all ended. Never blocks.
    void release(std::unique_ptr<BufferState> buffer, std::shared_ptr<void> other = {});

    bool is_done(Ticket ticket);
    /// Throws the ticket's failure.
    void wait(Ticket ticket);
    /// Waits for every call made so far, and throws nothing that they did.
    void wait_for_all();
    void throw_unseen_failure();
    /// Lets go, now, of the user's memory whose handles have been dropped and whose calls have
    /// ended. Where that cannot be done, as inside a task, it is left to the dispatcher.
    void finish_releases();
    /// What the last Runtime does as it goes.
    void wind_down();

    /// For a ticket that is done. Throws when it was not timed.
    double device_seconds(Ticket ticket);
    cl::Event event_after(Ticket ticket, DeviceIndex device);

    /// Calls `look` under the lock. With `current`, the calls made so far are planned first, as far
    /// as the bound on work in flight allows.
    void inspect(bool current, const std::function<void(Scheduler&)>& look);

    /// Throws where a call could only hang: in a forked child, and inside one of the engine's
    /// tasks.
    void refuse_if_unusable() const {
        refuse_if_forked();
        if (pipeline_.is_inside()) {
            refuse_call_from_task();
        }
    }

    void before_exit(Exit how) override;

private:
    Engine(Topology topology, const EngineSettings& settings)
        : pipeline_(this, std::move(topology), settings) {}
    ~Engine() override;
    static void destroy(Engine* engine);

    void take_free_turn();
    void wait_for_room(Ticket ticket);
    [[noreturn]] static void refuse_call_from_task();
    /// Prints the failures that nobody has seen, and completes the trace.
    void report_at_end(bool prints_failures);

    Pipeline pipeline_;
    bool has_reported_breakdown_ = false;
    Dispatcher dispatcher_{pipeline_};
};

} // namespace clmulti::detail
