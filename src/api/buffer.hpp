// Making and copying buffers, for the calls that are built from those.
#pragma once

#include "api/handles.hpp"

namespace clmulti::detail {

/// `count` elements that read as zeros. They take memory at their first use.
AnyBuffer new_buffer(const std::shared_ptr<Core>& core, ElementType type, std::size_t count);

/// The two have equal sizes. With a `device`, the copy of `to` there is the one that is written.
Event copy_buffer(Core& core, const AnyBuffer& from, const AnyBuffer& to,
                  std::optional<DeviceIndex> device = {});

/// Whether the two share a byte.
inline bool overlap(const AnyBuffer& a, const AnyBuffer& b) {
    return !a.empty() && !b.empty() && Handles::inside(a) == Handles::inside(b) &&
           Handles::bytes(a).overlaps(Handles::bytes(b));
}

/// Starts moving the buffer to a device or to the host.
Event prefetch_buffer(const AnyBuffer& buffer, DeviceIndex device);

/// `pattern` is one element.
Event fill_buffer(const AnyBuffer& buffer, std::span<const std::byte> pattern,
                  std::optional<DeviceIndex> device = {});

} // namespace clmulti::detail
