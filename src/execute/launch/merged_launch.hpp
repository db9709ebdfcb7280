// Enqueues a merged launch: sends its table, and launches the generated kernel that reads it.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"

namespace clmulti::detail {

void enqueue_merged(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                    Merged& merged, bool keeps_table);

VariantGuard::Shape shape_of(const LaunchList& list, const Merged& merged,
                             const OpenDevice& device);

} // namespace clmulti::detail
