#include "schedule/buffer_state.hpp"

namespace clmulti::detail {

Replica::Replica(BufferState& owner, ByteRange part, Storage memory)
    : storage(std::move(memory)), extent(part), hazards(part), id(owner.id), buffer(owner) {}

Replica* BufferState::complete_on(DeviceIndex device) const {
    for (const auto& replica : replicas) {
        if (replica->is_complete && replica->device() == device) {
            return replica.get();
        }
    }
    return nullptr;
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
