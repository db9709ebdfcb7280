// Keeps a buffer's replicas in step, moving only stale ranges.
#pragma once

#include "schedule/data/transfers.hpp"

namespace clmulti::detail {

using StepIds = boost::container::small_vector<StepId, 2>;

/// Copies the current contents of `range` to `to`, from the nearest replicas that have them.
StepIds deliver(Transfers& transfers, BufferState& buffer, ByteRange range, const Endpoint& to);

/// Fetches what the replica lacks of `range`.
void make_valid(Transfers& transfers, Replica& replica, ByteRange range);

/// The replica now has the only current copy of `range`.
void note_written(Replica& replica, ByteRange range);

/// The owner of an anchor may write it between any two commands, so the other replicas of its
/// buffer serve one command only. To be called after each.
void forget_copies_of_anchor(BufferState& buffer);

/// To be called when a buffer's replicas, or what is valid in them, have changed.
void update_home(BufferState& buffer);

/// The bytes that are valid in this replica and no other.
ByteSet held_only_by(const Replica& replica);

/// The bytes of `range` that would have to be moved to `device`.
std::size_t bytes_missing(const BufferState& buffer, ByteRange range, DeviceIndex device);

} // namespace clmulti::detail
