// The bounded list of calls that have been made but not yet planned. Its order is program order.
#pragma once

#include "common/prefetch.hpp"
#include "schedule/model/command.hpp"
#include "schedule/model/ids.hpp"

#include <atomic>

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
        for_each_line(advanced(ticket, prefetch_distance), prefetch_to_write);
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

    /// Null until that command has been published.
    const Command* peek(std::size_t ahead) {
        const Ticket ticket = advanced(next_, ahead);
        const Slot& wanted = slot(ticket);
        return wanted.published.load(std::memory_order_acquire) == number(ticket) + 1
                   ? &wanted.command
                   : nullptr;
    }

    const Command* front() {
        for_each_line(advanced(next_, prefetch_distance / 2), prefetch_to_read);
        return peek(0);
    }

    void pop() {
        Command& done = slot(next_).command;
        // A plain launch owns nothing, and leaving it alone keeps the slot's lines clean.
        const auto* launch = std::get_if<Launch>(&done.action);
        if (launch == nullptr || !launch->samplers.empty()) {
            done.action = std::monostate();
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
    static constexpr std::size_t announce_every = 256;

    struct alignas(cache_line) Slot {
        std::atomic<std::uint64_t> published = 0;
        Command command;
    };

    Slot& slot(Ticket ticket) { return slots_[number(ticket) % capacity]; }

    template <class Prefetch> void for_each_line(Ticket ticket, Prefetch prefetch) {
        const auto* bytes = reinterpret_cast<const std::byte*>(&slot(ticket));
        for (std::size_t offset = 0; offset < sizeof(Slot); offset += cache_line) {
            prefetch(bytes + offset);
        }
    }

    // Processors fetch lines in pairs.
    alignas(2 * cache_line) std::vector<Slot> slots_{capacity};
    alignas(2 * cache_line) std::atomic<std::uint64_t> tail_ = 0;
    alignas(2 * cache_line) std::atomic<std::uint64_t> head_ = 0;
    alignas(2 * cache_line) Ticket next_{};
};

} // namespace clmulti::detail
