// Large copies that pass through pinned chunks: from or to pageable memory, and between contexts.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/host_threads.hpp"
#include "execute/queues/beacon.hpp"

namespace clmulti::detail {

/// Several threads each keep a few chunks in flight on queues of their own, since one core cannot
/// copy as fast as the bus. They share the queue that writes a `cl_mem`, which takes one at a time.
/// Thread-safe.
class BulkCopier {
public:
    BulkCopier(const Topology& topology, const Memory& memory, MoveKernels& kernels,
               Beacons& beacons);

    /// Returns when the bytes have arrived, and throws an Error if they have not.
    void copy(const Move& move);

private:
    class Pipe;

    struct Queue {
        cl::CommandQueue handle;
        std::optional<Beacon> beacon;
    };

    /// A queue that is taken when first needed. The mutex guards all but Beacon::arrived().
    struct Channel {
        Queue queue;
        std::mutex mutex;
    };

    Queue take_queue(DeviceIndex device);
    void give_back(DeviceIndex device, Queue queue);
    std::size_t threads_for(const Move& move) const;

    const Topology& topology_;
    const Memory& memory_;
    MoveKernels& kernels_;
    Beacons& beacons_;
    std::mutex mutex_;
    PerDevice<std::vector<Queue>> idle_queues_;
    /// Shared by all copies, so that many at once do not outnumber the cores.
    HostThreads workers_;
};

} // namespace clmulti::detail
