// What callers block on: their work, room in the pending list, and a look at the scheduler.
#include "engine/engine.hpp"

#include <cmath>

namespace clmulti::detail {
namespace {

/// Counts the thread for as long as it lives.
class Counted {
public:
    explicit Counted(std::atomic<int>& count, int step = 1) : count_(count), step_(step) {
        count_ += step_;
    }
    Counted(const Counted&) = delete;
    Counted& operator=(const Counted&) = delete;
    ~Counted() { count_ -= step_; }

private:
    std::atomic<int>& count_;
    int step_;
};

} // namespace

Step* Engine::outstanding(const Goal& goal) {
    const Ledger& ledger = scheduler_.ledger();
    if (goal.ticket) {
        return ledger.find(*goal.ticket);
    }
    Step* oldest = ledger.oldest();
    return oldest != nullptr && oldest->id < goal.steps_end ? oldest : nullptr;
}

void Engine::begin_wait(Goal& goal) {
    refuse_if_unusable();
    const std::scoped_lock one_at_a_time(arrival_mutex_);
    const Ticket tail = pending_.tail();
    goal.planned_by = goal.ticket ? advanced(*goal.ticket, 1) : tail;
    horizon_ = tail;
    arriving_ = &goal;
    for (const double start = now(); arriving_.load() != nullptr; relax_after(now() - start)) {
        if (state_.dispatching && spin_seconds_ > 0) {
            pause(now() - start, state_.news);
            continue;
        }
        const Lock lock(*this);
        // A call that is already under way is not held up by later ones.
        const bool under_way = goal.ticket && is_closed(goal.planned_by);
        if (!under_way && arriving_.load() != nullptr) {
            plan_some(tail);
        }
        if (under_way || pending_.head() >= tail || state_.stalled) {
            move_along();
        }
    }
}

void Engine::pause(double waited, std::uint64_t news_seen) {
    if (waited < spin_seconds_) {
        relax_after(waited);
    } else {
        steps_ended_.sleep(nap_after(waited), [&] { return state_.news != news_seen; });
    }
}

void Engine::announce_ring() {
    ++state_.news;
    steps_ended_.notify();
    if (state_.pollers == 0) {
        work_arrived_.notify();
    }
}

void Engine::pass_on_ring() {
    if (alarm_.has_rung() && state_.in_flight) {
        work_arrived_.notify();
    }
}

bool Engine::await_dispatcher(const Goal& goal) {
    const Counted delegating(state_.delegators);
    const Counted not_polling(state_.pollers, -1);
    work_arrived_.notify();
    for (const double start = now(); abandoned_at_.load() == no_ticket;) {
        const std::uint64_t news_seen = state_.news;
        if (const Lock lock(*this); is_reached(goal)) {
            return true;
        }
        while (state_.news == news_seen && abandoned_at_.load() == no_ticket) {
            pause(now() - start, news_seen);
        }
    }
    return false;
}

bool Engine::await(Goal goal, double longest) {
    const bool reached = poll_for(goal, longest);
    pass_on_ring();
    return reached;
}

bool Engine::poll_for(Goal& goal, double longest) {
    const Counted polling(state_.pollers);
    begin_wait(goal);
    if (goal.delegated && std::isinf(longest) && await_dispatcher(goal)) {
        return true;
    }
    const bool blocks = waits_in_driver_ && std::isinf(longest);
    const double start = now();
    double progress_at = start;
    std::uint64_t news_seen = state_.news;
    const auto read_news = [&] {
        // Steps that wait on the host start no sooner than this thread looks again.
        if (const std::uint64_t news = state_.news;
            std::exchange(news_seen, news) != news && state_.needs_polling) {
            progress_at = now();
        }
    };
    while (true) {
        read_news();
        bool awaits_ring = false;
        cl::Event obstacle;
        {
            const Lock lock(*this);
            if (!goal.steps_end) {
                plan_some(goal.planned_by);
            }
            move_along(&goal);
            if (is_reached(goal)) {
                return true;
            }
            if (Step* step = blocks && goal.steps_end ? outstanding(goal) : nullptr) {
                obstacle = executor_.first_obstacle(*step);
            }
            awaits_ring = state_.alarmed && goal.steps_end;
            if (!awaits_ring) {
                read_news();
            }
        }
        if (obstacle() != nullptr) {
            const Counted not_polling(state_.pollers, -1);
            pass_on_ring();
            // Its failure is found, like any other, by the next poll.
            clWaitForEvents(1, &obstacle());
        } else if (now() - start >= longest) {
            return false;
        } else if (awaits_ring) {
            steps_ended_.sleep(longest_nap, [&] { return state_.news != news_seen; });
        } else {
            pause(now() - progress_at, news_seen);
        }
    }
}

bool Engine::is_done(Ticket ticket) {
    refuse_if_unusable();
    if (is_known_good(ticket)) {
        return true;
    }
    Goal goal{ticket};
    begin_wait(goal);
    const Lock lock(*this);
    return is_reached(goal);
}

void Engine::wait(Ticket ticket) {
    refuse_if_unusable();
    if (is_known_good(ticket)) {
        return;
    }
    await({ticket});
    const Lock lock(*this);
    if (const FailurePtr failure = scheduler_.ledger().failure_of(ticket)) {
        failure->seen = true;
        std::rethrow_exception(failure->error);
    }
}

void Engine::wait_for_all() { await({}); }

void Engine::throw_unseen_failure() {
    const Lock lock(*this);
    if (const FailurePtr failure = scheduler_.ledger().take_unseen_failure()) {
        std::rethrow_exception(failure->error);
    }
}

void Engine::wait_for_room(Ticket ticket) {
    work_arrived_.notify();
    const double start = now();
    while (!pending_.has_room(ticket)) {
        pause(now() - start, state_.news);
    }
}

double Engine::device_seconds(Ticket ticket) {
    if (!timeline_) {
        throw Error("Event::device_time needs Options::profiling, or CLMULTI_PROFILING=1");
    }
    const Lock lock(*this);
    if (const std::optional<double> seconds = timeline_->seconds_of(ticket)) {
        return *seconds;
    }
    throw Error("Event::device_time: times are kept for the latest 262,144 calls only");
}

cl::Event Engine::event_after(Ticket ticket, DeviceIndex device) {
    Goal goal{ticket};
    begin_wait(goal);
    for (const double start = now();; pause(now() - start, state_.news)) {
        const Lock lock(*this);
        plan_some(goal.planned_by);
        move_along(&goal);
        if (!goal.steps_end) {
            continue;
        }
        if (const FailurePtr failure = scheduler_.ledger().failure_of(ticket)) {
            failure->seen = true;
            std::rethrow_exception(failure->error);
        }
        if (std::optional<cl::Event> event = executor_.event_after(outstanding(goal), device)) {
            return *event;
        }
    }
}

void Engine::inspect(bool current, const std::function<void(const Scheduler&)>& look) {
    refuse_if_unusable();
    for (const Ticket tail = pending_.tail();; std::this_thread::yield()) {
        const Lock lock(*this);
        if (current) {
            plan_some(tail);
            move_along();
        }
        if (!current || pending_.head() >= tail || state_.stalled) {
            look(scheduler_);
            return;
        }
    }
}

} // namespace clmulti::detail
