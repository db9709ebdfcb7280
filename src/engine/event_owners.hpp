// Knows roughly which calls still have an Event, so that the failures of others can be forgotten.
#pragma once

#include "engine/pending_list.hpp"
#include "schedule/model/intervals.hpp"

#include <array>
#include <deque>
#include <mutex>

namespace clmulti::detail {

class Engine;

/// An Event is a ticket and a shared pointer to its engine. That pointer's count is not the
/// engine's own, but that of a *generation*: a run of consecutive tickets. While a generation is
/// referred to, one of its Events may yet be asked.
class EventOwners {
public:
    explicit EventOwners(Engine* engine) : engine_(engine) { begin_generation({}); }

    /// May be called from any thread, between claiming a ticket and publishing it.
    const std::shared_ptr<Engine>& for_this_thread() const {
        static std::atomic<std::size_t> threads_seen = 0;
        thread_local const std::size_t thread_number = threads_seen++;
        const Shares& shares = *current_.load();
        return shares[thread_number % shares.size()].engine;
    }

    /// Ends the present generation, and returns the tickets that may still have an Event. Needs the
    /// pipeline's lock.
    ByteSet tickets_in_use(const PendingList& pending);
    /// For when no more calls can be made: the Events that are left now keep `engine` alive.
    void hand_over(const std::shared_ptr<Engine>& engine);

private:
    /// Threads get different reference counts, so that their events do not contend for one.
    struct alignas(64) Share {
        std::shared_ptr<Engine> engine;
    };
    using Shares = std::array<Share, 16>;

    struct Generation {
        Ticket first{};
        Ticket end{UINT64_MAX};
        /// Kept until no call can be in for_this_thread() with them.
        std::unique_ptr<Shares> shares{};
        /// What its Events hold in the end.
        std::weak_ptr<std::shared_ptr<Engine>> root{};
    };

    void begin_generation(Ticket first);

    Engine* engine_;
    std::mutex mutex_;
    std::deque<Generation> generations_;
    alignas(64) std::atomic<const Shares*> current_ = nullptr;
};

} // namespace clmulti::detail
