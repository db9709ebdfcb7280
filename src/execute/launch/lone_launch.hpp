// Enqueues one launch of a kernel as it was written.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"

namespace clmulti::detail {

/// Whether a pointer lies after the start of its `cl_mem`, which takes the kernel's form with
/// offsets.
bool needs_offsets(const SlabSpace& slabs, const LaunchList& list, Lone lone,
                   const OpenDevice& device);

void enqueue_lone(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list, Lone lone);

VariantGuard::Shape shape_of(const SlabSpace& slabs, const LaunchList& list, Lone lone,
                             const OpenDevice& device);

} // namespace clmulti::detail
