#include "schedule/placement/lineage.hpp"

namespace clmulti::detail {

std::pair<const Access*, DeviceIndex> Lineage::link_of(const Command& command) const {
    std::pair<const Access*, DeviceIndex> input{nullptr, the_host};
    for (const Access& access : command.accesses) {
        const auto buffer = writers_.find(access.buffer->id);
        if (buffer == writers_.end()) {
            continue;
        }
        const auto found = buffer->second.find(interval_of(access.range));
        if (found == buffer->second.end()) {
            continue;
        }
        if (access.mode != Mode::Read) {
            return {&access, found->second.device};
        }
        if (input.first == nullptr && !found->second.is_followed) {
            input = {&access, found->second.device};
        }
    }
    return input;
}

void Lineage::note_planned(const Command& command, DeviceIndex device) {
    if (const auto [link, from] = link_of(command); link != nullptr && link->mode == Mode::Read) {
        writers_[link->buffer->id].set({interval_of(link->range), Writer{from, true}});
    }
    for (const Access& access : command.accesses) {
        if (access.mode != Mode::Read) {
            writers_[access.buffer->id].set({interval_of(access.range), Writer{device}});
        }
    }
}

} // namespace clmulti::detail
