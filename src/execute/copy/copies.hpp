// Enqueues copies and fills with whatever command suits their two ends.
#pragma once

#include "execute/copy/move_kernels.hpp"

namespace clmulti::detail {

/// Whether no OpenCL command can do it, so that MoveKernels must be compiled first.
bool needs_kernel(const OpenDevice& device, const Move& move);

/// At least one end is on the device. Host memory is handed to the driver as it is.
void enqueue_move(const Enqueuer& to, MoveKernels& kernels, const Move& move);

/// A step's moves: several are packed into one upload, one kernel and one download.
void enqueue_moves(const Enqueuer& to, MoveKernels& kernels, const Moves& moves);

/// Needs every device end in SVM or in a slab. False if they are in too many slabs for one launch.
bool try_enqueue_packed(const Enqueuer& to, MoveKernels& kernels, std::span<const Move> moves);

/// Both ends are on the host.
void move_on_host(const Move& move);

} // namespace clmulti::detail
