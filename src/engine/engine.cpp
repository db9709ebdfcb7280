#include "engine/engine.hpp"

#include "common/immortal.hpp"
#include "engine/waiter.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace clmulti::detail {
namespace {

using Lock = Pipeline::Lock;
using Stage = Goal::Stage;

/// How long work gets after exit() is called. After a return from main it gets as long as it takes,
/// unless for this long it does nothing but wait for outside events.
constexpr double patience_at_exit = 2;

std::string message_of(const std::exception_ptr& thrown) {
    try {
        std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
        return error.what();
    } catch (...) {
        return "a task threw something that is no std::exception";
    }
}

void print(const std::string& message) {
    std::fputs(fmt::format("clmulti: {}\n", message).c_str(), stderr);
}

} // namespace

std::shared_ptr<Engine> Engine::start(Topology topology, const EngineSettings& settings) {
    std::shared_ptr<Engine> engine(new Engine(std::move(topology), settings), destroy);
    listen_for_exit(engine);
    Engine* const address = engine.get();
    return {address, [owner = std::move(engine)](Engine* ending) mutable {
                if (!in_forked_child()) {
                    ending->pipeline_.event_owners.hand_over(owner);
                }
                owner.reset();
            }};
}

void Engine::destroy(Engine* engine) {
    if (in_forked_child() || engine->pipeline_.is_abandoned()) {
        return;
    }
    if (Pipeline::is_inside_any()) {
        // A task held the last handle, and a thread cannot join itself.
        std::thread([engine] { delete engine; }).detach();
    } else {
        delete engine;
    }
}

Engine::~Engine() {
    wait_for_all();
    report_at_end(true);
}

void Engine::finish_releases() {
    if (in_forked_child() || Pipeline::is_inside_any() || pipeline_.is_abandoned()) {
        return;
    }
    // The handle goes in the first turn, and the memory that it held in the second.
    for (int turn = 0; turn < 2; ++turn) {
        {
            const Lock lock(pipeline_);
            pipeline_.take_turn(Pipeline::Planning::CallsSoFar);
        }
        pipeline_.finish_disposal();
    }
}

void Engine::wind_down() {
    if (in_forked_child() || pipeline_.is_inside() || pipeline_.is_abandoned()) {
        return;
    }
    wait_for_all();
    pipeline_.finish_disposal();
    report_at_end(false);
}

void Engine::before_exit(Exit how) {
    if (pipeline_.is_abandoned()) {
        return;
    }
    bool is_finished = false;
    if (!pipeline_.is_inside()) {
        Waiter waiter(pipeline_, std::nullopt, Waiter::Purpose::Watching);
        const auto is_busy = [&](std::uint64_t progress) {
            const Lock lock(pipeline_);
            return pipeline_.executor.is_busy() || pipeline_.progress() != progress;
        };
        std::uint64_t progress = 0;
        do {
            progress = pipeline_.progress();
            waiter.await(Stage::Reached, patience_at_exit);
        } while (how == Exit::ByReturn && !waiter.is_reached() && is_busy(progress));
        is_finished = waiter.is_reached();
    }
    // Oclgrind cannot release a context once its own static objects have begun to go.
    if (!is_finished || any_single_threaded(topology())) {
        pipeline_.abandon();
    }
    if (!is_finished) {
        print(how == Exit::ByCall
                  ? "exit() was called with work in flight, which has been abandoned. "
                    "Runtime::wait() before it, or returning from main, finishes the work"
                  : "work that waits for an event given to after() has been abandoned");
    }
    pipeline_.move_kernels.settle();
    pipeline_.builder.background().stop();
    if (!pipeline_.is_inside()) {
        report_at_end(true);
    }
}

void Engine::report_at_end(bool prints_failures) {
    const Lock lock(pipeline_);
    if (pipeline_.breakdown()) {
        if (prints_failures && !std::exchange(has_reported_breakdown_, true)) {
            print("the runtime stopped, and its work was lost: " +
                  message_of(pipeline_.breakdown()));
        }
        return;
    }
    while (const FailurePtr failure =
               prints_failures ? pipeline_.scheduler.ledger().take_unseen_failure() : nullptr) {
        print("nobody waited for work that failed: " + message_of(failure->error));
    }
    if (pipeline_.timeline) {
        pipeline_.timeline->flush();
    }
}

void Engine::refuse_call_from_task() {
    throw Error("a host or native task must not call the Runtime that runs it");
}

void Engine::release(std::unique_ptr<BufferState> buffer, std::shared_ptr<void> other) {
    if (in_forked_child()) {
        // Freeing them would call the driver.
        immortal<std::deque<Release>>().push_back({{}, std::move(buffer), std::move(other)});
        return;
    }
    pipeline_.releases.add({pipeline_.pending.tail(), std::move(buffer), std::move(other)});
    pipeline_.work_arrived.ring();
}

void Engine::take_free_turn() {
    if (const Lock lock{pipeline_, std::try_to_lock};
        lock && !pipeline_.scheduler.window().has_obstacles()) {
        pipeline_.take_turn(Pipeline::Planning::QuickCalls);
    }
}

void Engine::wait_for_room(Ticket ticket) {
    pipeline_.work_arrived.ring();
    const auto has_room = [&] { return pipeline_.pending.has_room(ticket); };
    for (const double start = now(); !has_room();) {
        const double waited = now() - start;
        pipeline_.progress_made.pause(pipeline_.policy.for_waiter(waited, false), waited, has_room);
    }
}

bool Engine::is_done(Ticket ticket) {
    refuse_if_unusable();
    if (pipeline_.is_known_good(ticket)) {
        return true;
    }
    Waiter asking(pipeline_, ticket, Waiter::Purpose::Asking);
    asking.await(Stage::Stalled);
    return asking.is_reached();
}

void Engine::wait(Ticket ticket) {
    refuse_if_unusable();
    if (!pipeline_.is_known_good(ticket)) {
        Waiter waiter(pipeline_, ticket);
        waiter.await(Stage::Reached);
        waiter.throw_failure();
    }
}

void Engine::wait_for_all() {
    refuse_if_unusable();
    Waiter(pipeline_, std::nullopt).await(Stage::Reached);
}

void Engine::throw_unseen_failure() {
    if (!pipeline_.may_have_failed()) {
        return;
    }
    const Lock lock(pipeline_);
    if (pipeline_.breakdown()) {
        has_reported_breakdown_ = true;
        std::rethrow_exception(pipeline_.breakdown());
    }
    if (const FailurePtr failure = pipeline_.scheduler.ledger().take_unseen_failure()) {
        std::rethrow_exception(failure->error);
    }
}

double Engine::device_seconds(Ticket ticket) {
    if (!pipeline_.timeline) {
        throw Error("Event::device_time needs Options::profiling, or CLMULTI_PROFILING=1");
    }
    const Lock lock(pipeline_);
    if (const std::optional<double> seconds = pipeline_.timeline->seconds_of(ticket)) {
        return *seconds;
    }
    throw Error("Event::device_time: times are kept for the latest 262,144 calls only");
}

cl::Event Engine::event_after(Ticket ticket, DeviceIndex device) {
    refuse_if_unusable();
    Waiter waiter(pipeline_, ticket, Waiter::Purpose::Watching);
    waiter.await(Stage::Watched);
    for (std::uint64_t progress = 0;; waiter.pause(progress, false)) {
        progress = pipeline_.progress();
        const Lock lock(pipeline_);
        pipeline_.take_turn(Pipeline::Planning::None);
        waiter.throw_failure();
        if (pipeline_.breakdown()) {
            continue;
        }
        const Step* step = pipeline_.scheduler.ledger().find(ticket);
        if (step != nullptr && step->failure) {
            step->failure->seen = true;
            std::rethrow_exception(step->failure->error);
        }
        if (std::optional<cl::Event> event = pipeline_.executor.event_after(step, device)) {
            return *event;
        }
    }
}

void Engine::inspect(bool current, const std::function<void(Scheduler&)>& look) {
    refuse_if_unusable();
    for (const Ticket tail = pipeline_.pending.tail();; std::this_thread::yield()) {
        const Lock lock(pipeline_);
        if (current) {
            pipeline_.take_turn(Pipeline::Planning::CallsSoFar);
        }
        if (pipeline_.breakdown()) {
            std::rethrow_exception(pipeline_.breakdown());
        }
        if (!current || pipeline_.pending.head() >= tail || pipeline_.outlook().is_stalled) {
            look(pipeline_.scheduler);
            return;
        }
    }
}

} // namespace clmulti::detail
