// Shows how far a queue has come without an event.
#pragma once

#include "memory/memory.hpp"

namespace clmulti::detail {

/// Under Quirks::events_wait_for_all an event says nothing until all earlier work of its context
/// has ended. So the queue is told to copy a number into a word of pinned memory instead, which the
/// host reads. Such a copy is a *signal*. One beacon serves one queue, and one thread at a time,
/// but any thread may call arrived().
class Beacon {
public:
    /// Fewer signals than this may be on their way at once.
    static constexpr std::uint32_t capacity = 4096;

    /// `numbers` holds 0, 1, 2 and so on, up to the capacity.
    Beacon(cl::Buffer numbers, std::shared_ptr<void> word);

    /// Enqueues and flushes the next signal, and returns its count, from 1.
    std::uint64_t send(cl_command_queue queue);
    /// How many signals have arrived. All that was in the queue before them has ended well.
    std::uint64_t arrived() const;
    /// After a failure no signal comes, so this asks the driver too, now and then. It returns a
    /// status other than CL_SUCCESS if there is no use in waiting.
    cl_int check_health(cl_command_queue queue, double time);

private:
    cl::Buffer numbers_;
    std::shared_ptr<void> word_;
    /// Counts a signal before it can arrive.
    alignas(8) mutable std::uint64_t sent_ = 0;
    /// When check_health() began to count the silence, or 0.
    double silent_since_ = 0;
};

/// Thread-safe.
class Beacons {
public:
    Beacons(const Topology& topology, const Memory& memory)
        : topology_(topology), memory_(memory), numbers_(topology.size()) {}

    /// Nothing where the device's events serve, or no memory can be pinned.
    std::optional<Beacon> make(DeviceIndex device);

private:
    const Topology& topology_;
    const Memory& memory_;
    std::mutex mutex_;
    PerDevice<cl::Buffer> numbers_;
};

} // namespace clmulti::detail
