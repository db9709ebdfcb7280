// Which slabs a step uses, on a device without SVM; see common/slab_address.hpp.
#pragma once

#include "schedule/model/device_traits.hpp"
#include "schedule/model/step.hpp"

namespace clmulti::detail {

struct Touch;

/// OpenCL allows a `cl_mem` many readers or one writer at a time, whichever bytes they touch.
struct SlabUse {
    std::uint32_t slab = 0;
    bool writes = false;
};

using SlabUses = SmallVector<SlabUse, 4>;

/// One for each slab. The step's launches must have been merged.
SlabUses slab_uses_of(const Step& step, const Devices& devices);

/// Whether one driver launch could still be given all of the list's slabs, if a launch with these
/// touches joined it.
bool has_room_for_slabs(const LaunchList& list, std::span<const Touch> touches);

} // namespace clmulti::detail
