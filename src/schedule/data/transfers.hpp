// Turns copies and fills into steps, by where their two ends lie.
#pragma once

#include <clmulti/stats.hpp>

#include "schedule/order/window.hpp"

namespace clmulti::detail {

/// Above this, a command of its own costs a transfer less than packing's extra copy.
inline constexpr std::size_t largest_packed_move = 64 * kib;
/// Transfers up to this size pass through staging in one piece, and do not make a writer wait.
inline constexpr std::size_t largest_small_transfer = 1 * mib;

/// Counts the bytes of memory that steps in flight hold on to.
class BytesHeld {
public:
    std::size_t total() const { return *total_; }
    /// Counts the bytes, and keeps their memory, for as long as the result lives.
    std::shared_ptr<void> hold(std::size_t bytes, std::shared_ptr<void> memory) {
        *total_ += bytes;
        return {total_.get(),
                [kept = std::move(memory), bytes, total = total_](void*) { *total -= bytes; }};
    }

private:
    std::shared_ptr<std::size_t> total_ = std::make_shared<std::size_t>(0);
};

/// One end of a transfer: bytes of a replica, or memory that only this transfer uses.
struct Endpoint {
    Endpoint(Replica& of, std::size_t first_byte)
        : place(of.at(first_byte)), replica(&of), byte(first_byte) {}
    explicit Endpoint(const HostBytes& bytes) : place(bytes.place), keep(bytes.keep) {}

    Endpoint operator+(std::size_t bytes) const {
        Endpoint later = *this;
        later.place = place + bytes;
        later.byte += bytes;
        return later;
    }

    Place place;
    Replica* replica = nullptr;
    std::size_t byte = 0;
    std::shared_ptr<void> keep;
    /// For a target: as in Dependencies.
    bool is_upkeep = false;
};

/// Each call returns the step with which the bytes have arrived.
class Transfers {
public:
    Transfers(const Devices& devices, Allocator& allocator, Window& window, Stats& stats)
        : devices_(devices), allocator_(allocator), window_(window), stats_(stats) {}

    StepId copy(const Endpoint& from, const Endpoint& to, std::size_t bytes);
    StepId fill(const Fill& fill, const Endpoint& to, std::size_t bytes);
    StepId zero(const Endpoint& to, std::size_t bytes);

    /// Adds to the stats; copy() does so itself.
    void count(DeviceIndex source, DeviceIndex target, std::size_t bytes);

    /// Copies between devices hold so much memory that planning should wait for them.
    bool is_congested() const { return in_transit_.total() > 512 * mib; }

private:
    StepId add(const Endpoint& from, const Endpoint& to, const Move& move,
               StepId after = StepId::None);
    StepId relay(const Endpoint& from, const Endpoint& to, std::size_t bytes,
                 const Storage& storage);
    std::size_t count_small_move(const Endpoint& from, std::size_t bytes);
    Route route_of(const Move& move, DeviceIndex device) const;
    bool is_host_memory(const Place& place) const {
        return place.kind == MemoryKind::Svm && devices_[place.device].svm_is_host_memory;
    }

    const Devices& devices_;
    Allocator& allocator_;
    Window& window_;
    Stats& stats_;
    Ticket counted_window_{};
    std::map<std::uint32_t, std::size_t> small_moves_by_level_;
    BytesHeld in_transit_;
};

} // namespace clmulti::detail
