// Moving work from the pending list to the driver, and the thread that does it unasked.
#include "engine/engine.hpp"

namespace clmulti::detail {
namespace {

// A window closes at these sizes, or once planning it has taken much longer than issuing it will.
constexpr std::size_t most_window_tickets = 16384;
constexpr std::size_t most_window_steps = 256;
constexpr double youngest_ripe_window = 500e-6;
constexpr double ripening_per_step = 50e-6;

// Past these, planning waits for steps to retire, and then calls wait for room.
constexpr std::size_t most_live_tickets = 65536;
constexpr std::size_t most_live_steps = 16384;

/// The dispatcher gives the caller this long to make its next call, or to wait.
constexpr double linger = 3e-6;
/// After a call it looks for more, at first by spinning and then between naps, so that callers need
/// not wake it.
constexpr double longest_dispatcher_spin = 1e-3;
constexpr double longest_watch = 5e-3;
constexpr double longest_watch_of_a_wait = 20e-3;
/// On a CPU device each look interrupts a kernel.
constexpr double longest_watch_beside_kernels = 150e-6;
constexpr Seconds watch_nap{40e-6};
/// Work that nobody waits for is looked at this often, and gets markers once calls have stopped.
constexpr double idle_poll_interval = 1e-3;
constexpr double quiet_before_marking = 10e-3;

} // namespace

bool Engine::is_window_ripe() const {
    const Window& window = scheduler_.window();
    if (window.tickets() >= most_window_tickets || window.working_steps() >= most_window_steps ||
        scheduler_.has_steps()) {
        return true;
    }
    constexpr std::size_t tickets_between_clock_reads = 128;
    return window.tickets() % tickets_between_clock_reads == 0 &&
           now() - window_opened_at_ >
               std::max(youngest_ripe_window,
                        ripening_per_step * static_cast<double>(window.working_steps()));
}

/// Fetches the replicas of a command that is about to be planned.
void Engine::look_ahead() {
    const Command* next = pending_.peek(2);
    if (next == nullptr) {
        return;
    }
    for (const Access& access : next->access_span()) {
        if (const Replica* replica = access.buffer->home) {
            prefetch_to_write(replica);
            prefetch_to_write(&replica->hazards);
        }
    }
}

/// Stops after one window, so that the lock changes hands.
void Engine::plan_some(Ticket limit) {
    const Ledger& ledger = scheduler_.ledger();
    const auto release = [this](const Release& due) {
        if (due.buffer) {
            scheduler_.release(*due.buffer);
        }
    };
    if (scheduler_.window().empty()) {
        window_opened_at_ = now();
    }
    state_.window_open.store(true, std::memory_order_release);
    const Ticket first = pending_.head();
    bool stalled = false;
    bool ripe = false;
    while (true) {
        releases_.take_due(pending_.head(), release);
        const bool allowed =
            pending_.head() < std::min(limit, horizon_.load(std::memory_order_relaxed));
        const Command* command = allowed && !ripe ? pending_.front() : nullptr;
        if (command == nullptr) {
            break;
        }
        look_ahead();
        stalled = ledger.live_tickets() >= most_live_tickets ||
                  ledger.live_steps() >= most_live_steps || !scheduler_.plan(*command);
        if (stalled) {
            break;
        }
        pending_.pop();
        ripe = is_window_ripe();
    }
    if (stalled || pending_.head() != first) {
        state_.stalled.store(stalled, std::memory_order_relaxed);
        pending_.announce();
    }
    if (stalled || (ripe && pending_.head() < limit)) {
        move_along();
    }
}

/// Retires what has ended, closes the window and starts what can start.
void Engine::move_along(Goal* own_goal) {
    const Ledger& ledger = scheduler_.ledger();
    // Lanes are chosen better when it is known which have become idle.
    bool ended = executor_.poll();
    scheduler_.close();
    Goal* const arriving = own_goal == nullptr ? arriving_.load() : nullptr;
    Goal* const goal = own_goal != nullptr ? own_goal : arriving;
    const bool arming = goal != nullptr && !goal->steps_end && is_closed(goal->planned_by);
    if (arming) {
        goal->steps_end = ledger.next_id();
        goal->delegated = goal == arriving && state_.dispatching && spin_seconds_ > 0;
        if (Step* step = goal->ticket ? outstanding(*goal) : nullptr) {
            executor_.want(*step);
        }
    }
    const std::size_t live_steps = ledger.live_steps();
    executor_.issue();
    ended |= live_steps != ledger.live_steps();
    const bool stalled = state_.stalled.load(std::memory_order_relaxed);
    if (stalled) {
        executor_.want_all();
    } else if (arming && !goal->ticket) {
        // Another waiter must hear of its own work as soon as that has ended.
        if (!waits_in_driver_ && state_.pollers + state_.delegators == 1) {
            executor_.want_all_together();
        } else {
            executor_.want_all();
        }
    }
    executor_.flush();
    publish_state(ended);
    if (arriving != nullptr && (arming || stalled)) {
        horizon_.store(no_ticket, std::memory_order_relaxed);
        arriving_.store(nullptr, std::memory_order_release);
        steps_ended_.notify();
    }
}

void Engine::publish_state(bool ended) {
    const Ledger& ledger = scheduler_.ledger();
    state_.in_flight.store(ledger.live_steps() > 0, std::memory_order_relaxed);
    const bool needs_polling = state_.stalled || executor_.needs_polling();
    state_.needs_polling.store(needs_polling, std::memory_order_relaxed);
    if (sets_alarms_) {
        // While steps end in quick succession, naps wake a thread less often than alarms would.
        const bool alarmed =
            (needs_polling || !waits_in_driver_) && executor_.set_alarms(needs_polling || !ended);
        if (state_.alarmed.exchange(alarmed) && !alarmed && needs_polling) {
            announce_ring();
        }
    }
    state_.window_open.store(false, std::memory_order_release);
    if (!ended) {
        return;
    }
    if (!ledger.has_failures()) {
        state_.good_before.store(
            ledger.oldest_ticket().value_or(scheduler_.window().first_ticket()),
            std::memory_order_release);
    }
    ++state_.news;
    steps_ended_.notify();
    if (state_.stalled) {
        work_arrived_.notify();
    }
}

bool Engine::has_work_to_plan(Ticket seen) const {
    return (pending_.announced_head() < seen && !state_.stalled) || state_.window_open ||
           releases_.has_arrivals();
}

/// While calls keep coming the window stays open, and that is how batches form.
void Engine::take_turn(Ticket seen, double quiet) {
    {
        const Lock lock(*this);
        if (state_.stalled) {
            move_along();
        }
        state_.dispatching.store(pending_.head() < seen || state_.window_open,
                                 std::memory_order_relaxed);
        plan_some(no_ticket);
        const bool burst_is_over =
            pending_.head() >=
            std::min(horizon_.load(), pending_.tail() == seen ? seen : no_ticket);
        if (burst_is_over) {
            move_along();
        }
        if (burst_is_over || state_.stalled) {
            state_.dispatching.store(false, std::memory_order_relaxed);
        }
        if (quiet > quiet_before_marking && state_.pollers + state_.delegators == 0) {
            executor_.want_all();
        }
    }
    if (contenders_ > 0 || pending_.announced_head() < seen) {
        std::this_thread::yield();
    }
}

/// False when a waiting thread has taken the calls over.
bool Engine::join_burst(Ticket seen) {
    if (arriving_.load() == nullptr) {
        spin_for(linger);
    }
    const bool is_ours =
        state_.dispatching || (arriving_.load() == nullptr && has_work_to_plan(seen));
    if (is_ours) {
        take_turn(seen, 0);
    }
    return is_ours;
}

Seconds Engine::dispatcher_nap(bool urgent, double unchanged) const {
    if (urgent || state_.needs_polling) {
        return state_.alarmed ? longest_nap : nap_after(unchanged);
    }
    return Seconds(
        std::clamp(unchanged / 8, sets_alarms_ ? quiet_before_marking : idle_poll_interval, 0.1));
}

void Engine::rest(Ticket seen, std::uint64_t news_seen, double quiet, double unchanged) {
    const bool in_flight = state_.in_flight;
    const bool urgent = must_poll();
    // When work has just ended, more is likely to follow.
    const double calm = (urgent || !in_flight) && !state_.alarmed ? unchanged : quiet;
    const double longest_spin =
        state_.delegators > 0 ? spin_seconds_ : std::min(spin_seconds_, longest_dispatcher_spin);
    if (calm < longest_spin) {
        spin_for(urgent ? 0 : linger / 2);
    } else if (calm < (spin_seconds_ > 0 ? longest_watch : longest_watch_beside_kernels) ||
               (spin_seconds_ > 0 && state_.pollers > 0 && quiet < longest_watch_of_a_wait)) {
        std::this_thread::sleep_for(urgent && !state_.alarmed ? nap_after(unchanged) : watch_nap);
    } else {
        const Seconds nap = dispatcher_nap(urgent, unchanged);
        work_arrived_.sleep(in_flight || state_.stalled ? std::optional(nap) : std::nullopt, [&] {
            return stopping_ || pending_.tail() != seen || has_work_to_plan(seen) ||
                   state_.in_flight != in_flight || must_poll() != urgent ||
                   (urgent && state_.news != news_seen) || is_ring_unanswered();
        });
    }
}

void Engine::dispatch() {
    Ticket seen{};
    std::uint64_t news_seen = 0;
    double called_at = 0;
    double changed_at = 0;
    double polled_at = 0;
    while (!stopping_) {
        const double time = now();
        if (const Ticket tail = pending_.tail(); std::exchange(seen, tail) != tail) {
            called_at = changed_at = polled_at = time;
        }
        if (const std::uint64_t news = state_.news; std::exchange(news_seen, news) != news) {
            changed_at = time;
        }
        if (is_abandoned()) {
            state_.dispatching = false;
            work_arrived_.sleep(std::nullopt, [&] { return stopping_ || !is_abandoned(); });
            continue;
        }
        if (has_work_to_plan(seen) || state_.dispatching) {
            if (join_burst(seen)) {
                continue;
            }
        } else if (must_poll() || is_ring_unanswered() ||
                   (state_.in_flight && state_.pollers == 0 &&
                    time - polled_at > idle_poll_interval)) {
            take_turn(seen, time - called_at);
            polled_at = time;
        }
        rest(seen, news_seen, time - called_at, state_.news == news_seen ? time - changed_at : 0);
    }
}

} // namespace clmulti::detail
