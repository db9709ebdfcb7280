#include "schedule/model/buffer_state.hpp"

namespace clmulti::detail {

Replica::Replica(BufferState& owner, ByteRange part, Storage memory)
    : storage(std::move(memory)), extent(part), hazards(part), id(owner.id), buffer(owner) {}

Replica* BufferState::ready_on(DeviceIndex device, ByteRange range, bool writes) const {
    Replica* ready = nullptr;
    for (const auto& replica : replicas) {
        const bool serves = ready == nullptr && replica->device() == device &&
                            (replica->is_complete || (replica->extent == whole() && lost.empty() &&
                                                      (replica->is_plain() || !needs_plain) &&
                                                      covers(replica->valid, range)));
        if (serves) {
            ready = replica.get();
        } else if (writes && (replica.get() == anchor || meets(replica->valid, range))) {
            return nullptr;
        }
    }
    return ready;
}

void BufferState::adopt(Storage storage) {
    Replica& replica =
        *replicas.emplace_back(std::make_unique<Replica>(*this, whole(), std::move(storage)));
    replica.valid.add(interval_of(whole()));
    if (replica.is_plain()) {
        anchor = &replica;
        needs_plain = true;
    }
}

} // namespace clmulti::detail
