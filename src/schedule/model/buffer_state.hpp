// A buffer as the scheduler sees it: its copies, and which bytes of each are current.
#pragma once

#include "common/place.hpp"
#include "schedule/model/intervals.hpp"
#include "schedule/order/hazard_map.hpp"

#include <boost/intrusive/list.hpp>

namespace clmulti::detail {

struct BufferState;

using AgeHook =
    boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

/// One copy of a buffer, or of a part when the whole would not fit. Offsets are the buffer's.
struct alignas(64) Replica {
    Replica(BufferState& owner, ByteRange part, Storage memory);

    Place at(std::size_t byte) const { return storage.place + (byte - extent.begin); }
    DeviceIndex device() const { return storage.place.device; }
    bool is_plain() const { return storage.place.kind == MemoryKind::Plain; }

    bool is_evictable() const { return age.is_linked(); }

    // Every command that uses it touches these, which come first so as to share cache lines.
    Storage storage;
    ByteRange extent;
    std::uint64_t last_use = 0;
    HazardMap hazards;
    BufferId id;
    /// All of the buffer is valid here and usable as it is, so a reader needs no further look.
    bool is_complete = false;
    /// The extra ordering that a `cl_mem` needs: many readers or one writer, whatever the range.
    Uses exclusive;
    ByteSet valid;
    BufferState& buffer;
    /// `last_use` when it took its place in the eviction order.
    std::uint64_t listed_use = 0;
    AgeHook age;
    /// Its place among all replicas that have been written.
    AgeHook written;
};

/// Bytes that are valid in no replica read as zeros.
struct BufferState {
    BufferState(BufferId buffer_id, std::size_t size) : id(buffer_id), bytes(size) {}

    /// Makes memory of the user's the buffer's first, permanent replica.
    void adopt(Storage storage);
    ByteRange whole() const { return {0, bytes}; }
    /// The replica that can serve the use with nothing to move and no change in what is valid.
    Replica* ready_on(DeviceIndex device, ByteRange range, bool writes) const;

    /// Set when one replica is all valid, no other is, and nothing is lost: the common case, in
    /// which a command needs no further look at the buffer.
    Replica* home = nullptr;
    BufferId id;
    std::size_t bytes;
    std::vector<std::unique_ptr<Replica>> replicas;
    /// A `cl_mem` of the user's, kept current.
    Replica* anchor = nullptr;
    /// Device replicas must be `cl_mem`s.
    bool needs_plain = false;
    /// Repeats must hear of its release.
    bool may_be_in_repeat = false;
    /// What commands would have written that failed before they had a step.
    FailureMap lost;
};

} // namespace clmulti::detail
