// Host memory: pageable, and pinned for a device.
#pragma once

#include "memory/slab_allocator.hpp"
#include "platform/topology.hpp"

#include <mutex>

namespace clmulti::detail {

/// Aligned like device memory and not initialised; null when there is none.
std::shared_ptr<void> allocate_pageable(std::size_t bytes);

/// Pinned memory where the device gains by it and the driver grants it; otherwise pageable, which
/// is slower and as correct. Thread-safe. Blocks keep the pool alive.
class PinnedPool : public std::enable_shared_from_this<PinnedPool> {
public:
    explicit PinnedPool(const OpenDevice& device);

    /// Throws an Error when the host has no room.
    std::shared_ptr<void> allocate(std::size_t bytes);
    bool contains(const void* address, std::size_t bytes) const;
    /// False for good once the driver has refused.
    bool pins() const { return pins_; }
    std::size_t used() const;

private:
    std::shared_ptr<void> pin(std::size_t bytes);

    OpenDevice device_;
    std::atomic<bool> pins_;
    /// For mapping only, so that it never waits behind work.
    cl::CommandQueue queue_;
    mutable std::mutex mutex_;
    SlabAllocator slabs_;
};

} // namespace clmulti::detail
