// The part of Placement that says where data goes when no kernel writes it.
#pragma once

#include "schedule/model/command.hpp"
#include "schedule/model/device_traits.hpp"

namespace clmulti::detail {

/// For a write, a fill or a copy: where its target was last used, as a rule. It may be the host.
DeviceIndex resting_place(const Command& store, const Devices& devices);

} // namespace clmulti::detail
