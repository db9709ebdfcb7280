// Enqueues a kernel's batched form, for a batch or for a portion of a split launch.
#pragma once

#include "execute/copy/move_kernels.hpp"
#include "execute/launch/variant_guard.hpp"

namespace clmulti::detail {

void enqueue_batch(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list, Batch& batch,
                   bool keeps_table);
void enqueue_portion(const Enqueuer& to, MoveKernels& kernels, const LaunchList& list,
                     Portion& portion, bool keeps_table);

VariantGuard::Shape shape_of(const LaunchList& list, const Batch& batch, const OpenDevice& device);
VariantGuard::Shape shape_of(const LaunchList& list, const Portion& portion,
                             const OpenDevice& device);

} // namespace clmulti::detail
