#include "schedule/data/coherence.hpp"

namespace clmulti::detail {
namespace {

enum class Distance : std::uint8_t { SameMemory, HostLink, OtherDevice };

Distance distance_between(DeviceIndex a, DeviceIndex b) {
    if (a == b) {
        return Distance::SameMemory;
    }
    return a == the_host || b == the_host ? Distance::HostLink : Distance::OtherDevice;
}

} // namespace

StepIds deliver(Transfers& transfers, BufferState& buffer, ByteRange range, const Endpoint& to) {
    if (buffer.home != nullptr) {
        return {transfers.copy({*buffer.home, range.begin}, to, range.size())};
    }
    StepIds steps;
    ByteSet missing(interval_of(range));
    for (const Distance distance :
         {Distance::SameMemory, Distance::HostLink, Distance::OtherDevice}) {
        for (const auto& source : buffer.replicas) {
            if (missing.empty() ||
                distance_between(source->device(), to.place.device) != distance) {
                continue;
            }
            const ByteSet found = missing & source->valid;
            for (const Interval& part : found) {
                steps.push_back(transfers.copy({*source, range_of(part).begin},
                                               to + (part.lower() - range.begin),
                                               range_of(part).size()));
            }
            missing -= found;
        }
    }
    for (const Interval& part : missing) {
        steps.push_back(transfers.zero(to + (part.lower() - range.begin), range_of(part).size()));
    }
    return steps;
}

void make_valid(Transfers& transfers, Replica& replica, ByteRange range) {
    if (covers(replica.valid, range)) {
        return;
    }
    for (const Interval& part : ByteSet(interval_of(range)) - replica.valid) {
        Endpoint to(replica, range_of(part).begin);
        to.is_upkeep = true;
        deliver(transfers, replica.buffer, range_of(part), to);
        replica.valid.add(part);
    }
    update_home(replica.buffer);
}

void note_written(Replica& replica, ByteRange range) {
    BufferState& buffer = replica.buffer;
    for (const auto& other : buffer.replicas) {
        if (other.get() != &replica && meets(other->valid, range)) {
            other->valid.subtract(interval_of(range));
        }
    }
    if (!covers(replica.valid, range)) {
        replica.valid.add(interval_of(range));
    }
    if (!buffer.lost.empty()) {
        buffer.lost.erase(interval_of(range));
    }
    update_home(buffer);
}

void forget_copies_of_anchor(BufferState& buffer) {
    if (buffer.anchor == nullptr) {
        return;
    }
    for (const auto& replica : buffer.replicas) {
        replica->valid.clear();
    }
    buffer.anchor->valid.add(interval_of(buffer.whole()));
    update_home(buffer);
}

void update_home(BufferState& buffer) {
    Replica* complete = nullptr;
    std::size_t holders = 0;
    for (const auto& replica : buffer.replicas) {
        replica->is_complete =
            buffer.lost.empty() && (replica->is_plain() || !buffer.needs_plain) &&
            replica->valid.iterative_size() == 1 && covers(replica->valid, buffer.whole());
        complete = replica->is_complete ? replica.get() : complete;
        holders += replica->valid.empty() ? 0 : 1;
    }
    const bool is_anchored_elsewhere = buffer.anchor != nullptr && buffer.anchor != complete;
    buffer.home = holders == 1 && !is_anchored_elsewhere ? complete : nullptr;
}

ByteSet held_only_by(const Replica& replica) {
    ByteSet only = replica.valid;
    for (const auto& other : replica.buffer.replicas) {
        if (other.get() != &replica) {
            only -= other->valid;
        }
    }
    return only;
}

std::size_t bytes_missing(const BufferState& buffer, ByteRange range, DeviceIndex device) {
    if (buffer.home != nullptr) {
        return buffer.home->device() == device ? 0 : range.size();
    }
    bool is_partly_here = false;
    bool is_whole_elsewhere = false;
    for (const auto& replica : buffer.replicas) {
        const bool is_whole = replica->is_complete || covers(replica->valid, range);
        if (replica->device() != device) {
            is_whole_elsewhere |= is_whole;
        } else if (is_whole) {
            return 0;
        } else {
            is_partly_here |= meets(replica->valid, range);
        }
    }
    if (is_whole_elsewhere && !is_partly_here) {
        return range.size();
    }
    ByteSet here;
    ByteSet anywhere;
    for (const auto& replica : buffer.replicas) {
        const ByteSet part = ByteSet(interval_of(range)) & replica->valid;
        anywhere += part;
        if (replica->device() == device) {
            here += part;
        }
    }
    return boost::icl::length(anywhere) - boost::icl::length(here);
}

} // namespace clmulti::detail
