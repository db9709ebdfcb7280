// The order that rivals must keep, worked out before they are timed.
#pragma once

#include "launch/description.hpp"

namespace clmulti::bench {

struct Step {
    std::size_t queue = 0;
    /// Earlier launches whose events this one waits for.
    std::vector<std::size_t> waits{};
    /// Whether a later launch waits for this one's event.
    bool signals = false;
};

/// A step for each launch.
using Plan = std::vector<Step>;

/// Every true dependency is a wait: for an out-of-order queue, or the edges of a graph.
Plan plan_by_dependencies(const Description& description);

/// Deals the lanes out to in-order queues, with no wait that their order already implies.
Plan plan_by_lanes(const Description& description, std::size_t queues);

} // namespace clmulti::bench
