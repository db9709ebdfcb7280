// The arguments of a launch that lie in slabs, as `cl_mem`s of their own.
#pragma once

#include "memory/slab_space.hpp"
#include "schedule/model/launches.hpp"

namespace clmulti::detail {

// Both are for devices without SVM, where every reach is in a slab.

/// Whether one of them begins after its buffer does, or before the part that the device holds.
bool has_slice_of_slab(const SlabSpace& slabs, const LaunchList& list, MemberIndex member);

/// All of the member's arguments that lie in memory, each with the `cl_mem` of its buffer alone.
std::vector<PlainArgument> plain_arguments_of(const SlabSpace& slabs, const LaunchList& list,
                                              MemberIndex member, DeviceIndex device);

} // namespace clmulti::detail
