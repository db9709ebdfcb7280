// The bounded list of calls that have been made but not yet planned. Its order is program order.
#pragma once

#include "common/prefetch.hpp"
#include "schedule/model/command.hpp"
#include "schedule/model/ids.hpp"

#include <atomic>
#include <utility>

namespace clmulti::detail {

/// A ring for many producers and one consumer at a time. A producer claims a ticket, waits for
/// room, fills in the command and publishes it; it takes no lock and, as a rule, allocates nothing.
class PendingList {
public:
    static constexpr std::size_t capacity = 2048;

    Ticket claim() { return Ticket{tail_.fetch_add(1)}; }

    bool has_room(Ticket ticket) const {
        return number(ticket) - head_.load(std::memory_order_acquire) < capacity;
    }

    /// It still holds an earlier command, whose storage is reused.
    Command& command(Ticket ticket) {
        // The consumer read these lines last, and the next claim would wait for them.
        for_each_line_of(slot(advanced(ticket, prefetch_distance)), prefetch_to_write);
        return slot(ticket).command;
    }

    void publish(Ticket ticket) {
        slot(ticket).published.store(number(ticket) + 1, std::memory_order_release);
    }

    /// The ticket that the next call will get.
    Ticket tail() const { return Ticket{tail_.load()}; }
    /// All before this have been planned. It lags until the consumer calls announce().
    Ticket announced_head() const { return Ticket{head_.load(std::memory_order_acquire)}; }

    // The rest is for the consumer.

    Ticket head() const { return next_; }

    /// Finds the calls that have been made since the last look, and says whether any is unplanned.
    /// Each look takes a cache line from the callers.
    bool look_for_calls() {
        const Ticket seen = std::exchange(seen_tail_, tail());
        const Ticket end = std::min(seen_tail_, advanced(next_, read_ahead));
        for (Ticket ticket = std::max(seen, next_); ticket < end; ticket = advanced(ticket, 1)) {
            for_each_line_of(slot(ticket), prefetch_to_read);
        }
        return seen_tail_ > next_;
    }

    /// Null unless a look has found that command, and it has been published. So the slots that
    /// callers are about to fill are left in their caches.
    const Command* peek(std::size_t ahead) {
        const Ticket ticket = advanced(next_, ahead);
        const Slot& wanted = slot(ticket);
        return ticket < seen_tail_ &&
                       wanted.published.load(std::memory_order_acquire) == number(ticket) + 1
                   ? &wanted.command
                   : nullptr;
    }

    void pop() {
        Command& done = slot(next_).command;
        // A plain launch owns nothing, and leaving it alone keeps the slot's lines clean.
        const auto* launch = std::get_if<Launch>(&done.action);
        if (launch == nullptr || !launch->samplers.empty()) {
            done.action = std::monostate();
        }
        if (const Ticket later = advanced(next_, read_ahead); later < seen_tail_) {
            for_each_line_of(slot(later), prefetch_to_read);
        }
        next_ = advanced(next_, 1);
        if (number(next_) % announce_every == 0) {
            announce();
        }
    }

    void announce() { head_.store(number(next_), std::memory_order_release); }

private:
    static constexpr std::size_t cache_line = 64;
    static constexpr std::size_t prefetch_distance = 16;
    static constexpr std::size_t read_ahead = 8;
    static constexpr std::size_t announce_every = 256;

    struct alignas(cache_line) Slot {
        std::atomic<std::uint64_t> published = 0;
        Command command;
    };

    Slot& slot(Ticket ticket) { return slots_[number(ticket) % capacity]; }

    // Processors fetch lines in pairs.
    alignas(2 * cache_line) std::vector<Slot> slots_{capacity};
    alignas(2 * cache_line) std::atomic<std::uint64_t> tail_ = 0;
    alignas(2 * cache_line) std::atomic<std::uint64_t> head_ = 0;
    alignas(2 * cache_line) Ticket next_{};
    Ticket seen_tail_{};
};

} // namespace clmulti::detail
