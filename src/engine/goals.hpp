// What threads are waiting for.
#pragma once

#include "execute/executor.hpp"

namespace clmulti::detail {

/// The end of one call, or of all calls made so far. It lives on its waiting thread's stack.
struct Goal {
    enum class Stage : std::uint8_t {
        Posted,
        /// Its calls cannot be planned until earlier work has retired.
        Stalled,
        /// Its calls have been planned, and their end will be noticed.
        Watched,
        Reached,
    };

    /// Empty stands for all calls before `cut_off`.
    std::optional<Ticket> ticket{};
    /// The first call that was made after the wait began.
    Ticket cut_off{};
    std::atomic<Stage> stage = Stage::Posted;
    /// From Watched on: its steps have ids below this.
    StepId steps_end{};
    /// Once it is reached: what the waiting thread must throw, if anything.
    std::exception_ptr error{};
    /// The thread only asks, so a failure has not been seen by it.
    bool only_asks = false;
    /// The thread has no deadline, and so may be told to wait in the driver.
    bool may_block = false;
    /// It has been told to: it must wait for `events`, and call Goals::note_return().
    std::atomic<bool> is_in_driver = false;
    std::vector<cl::Event> events{};
};

/// A waiting thread posts its goal here, and whichever thread holds the pipeline's lock serves it.
class Goals {
public:
    /// Any thread may call these six.
    void post(Goal& goal);
    void withdraw(Goal& goal);
    void note_return(Goal& goal);
    bool any() const { return count_ > 0; }
    /// Whether any of the threads looks for ended steps, which one in the driver does not.
    bool any_looking() const { return looking_ > 0; }
    /// Calls from this one on are held back for a moment. Otherwise they could be queued ahead of a
    /// waiting thread's mark, and it would wait for them too.
    Ticket cut_off() const { return cut_off_.load(std::memory_order_relaxed); }

    /// Asks the executor to watch the steps of goals whose calls are all before `planned`. True if
    /// one of them was posted after exactly those calls.
    bool watch(Ticket planned, bool is_stalled, const Ledger& ledger, Executor& executor);
    /// If only one thread waits, tells it to wait in the driver, where the executor allows that,
    /// and says whether it did. That spares waking it, and some drivers run kernels in a wait.
    bool send_into_driver(Ticket planned, const Ledger& ledger, Executor& executor);
    /// Finds the goals that have been reached. True if there were any.
    bool settle(const Ledger& ledger);
    void fail_all(const std::exception_ptr& error);

    static constexpr Ticket no_cut_off{UINT64_MAX};

private:
    void update_cut_off();

    std::mutex mutex_;
    std::vector<Goal*> goals_;
    std::atomic<std::size_t> count_ = 0;
    std::atomic<std::size_t> looking_ = 0;
    alignas(64) std::atomic<Ticket> cut_off_{no_cut_off};
};

} // namespace clmulti::detail
