// Writing, reading, filling, copying and prefetching bytes, of which there is at least one.
// With a `device`, it is the buffer's copy on that device that is written.
#pragma once

#include "core/submission.hpp"

namespace clmulti::detail {

/// The host memory is in use until the call is done.
Receipt submit_write(const Bytes& to, const void* from);
Receipt submit_read(const Bytes& from, void* to);

/// Leaves the host memory free at once. Does nothing where a copy would take too much memory.
std::optional<Receipt> submit_write_of_copy(const Bytes& to, const void* from);
/// Reads into new memory, which holds the contents once the call is done.
std::pair<Receipt, std::shared_ptr<const void>> submit_read(const Bytes& from);

/// `to` holds a whole number of patterns.
Receipt submit_fill(const Bytes& to, std::span<const std::byte> pattern,
                    std::optional<DeviceIndex> device = {});

/// The two have equal sizes, and may overlap.
Receipt submit_copy(const Bytes& from, const Bytes& to, std::optional<DeviceIndex> device = {});

/// Starts moving the bytes to a device or to the host.
Receipt submit_prefetch(const Bytes& bytes, DeviceIndex device);

} // namespace clmulti::detail
