// What kind of fused kernel suits a device.
#pragma once

#include <cstdint>

namespace clmulti::detail {

struct Fusing {
    enum class Style : std::uint8_t {
        None,
        /// For CPUs: a work-group is one work-item, which loops over those of the members. So no
        /// member may need a work-group.
        Loops,
        /// For GPUs: each real work-item plays one of a member's at a time.
        Groups,
    };

    Style style = Style::Groups;
    /// Running work-groups make progress, and can release and acquire across the device.
    bool has_counters = false;
    /// A barrier can hold only the first work-items of a group: fewer than 32, or a multiple of 32.
    /// Otherwise a member that needs a work-group must have the fused launch's group size.
    bool has_partial_barriers = false;

    friend bool operator==(const Fusing&, const Fusing&) = default;
};

} // namespace clmulti::detail
