// Counts of what a Runtime has done.
#pragma once

#include <cstdint>
#include <vector>

namespace clmulti {

/// Totals since the Runtime was made, over every call made so far.
struct Stats {
    /// Launches of your kernels. Each share of a split launch is one.
    std::uint64_t launches = 0;
    /// What the driver got for them: one for each batch or lone launch.
    std::uint64_t driver_launches = 0;
    /// Driver launches that held more than one launch, and the launches in them.
    std::uint64_t batches = 0;
    std::uint64_t batched_launches = 0;
    /// The batches that were fused: they held unlike kernels, or launches that need each other.
    /// They are counted by how their launches were kept in order.
    std::uint64_t fused_side_by_side = 0;
    std::uint64_t fused_by_element = 0;
    std::uint64_t fused_by_group = 0;
    std::uint64_t fused_by_counters = 0;
    /// Queues that have run one of your kernels or a native task.
    std::uint64_t queues_used = 0;
    std::uint64_t bytes_to_devices = 0;
    std::uint64_t bytes_from_devices = 0;
    std::uint64_t bytes_between_devices = 0;
    /// The part of bytes_from_devices that made room under the memory limit.
    std::uint64_t bytes_evicted = 0;
    /// Times a compiler ran, and programs taken from the cache instead.
    std::uint64_t programs_compiled = 0;
    std::uint64_t programs_from_cache = 0;
    /// By device: launches, and the most bytes held for buffers at one time.
    std::vector<std::uint64_t> launches_by_device;
    std::vector<std::uint64_t> peak_bytes_by_device;
    /// Launches that repeated an earlier run of calls, and so were not planned again.
    std::uint64_t replayed_launches = 0;
};

} // namespace clmulti
