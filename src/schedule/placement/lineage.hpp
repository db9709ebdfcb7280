// Where chains of launches are, for placement that must depend on the order of calls alone.
#pragma once

#include "schedule/model/buffer_state.hpp"
#include "schedule/model/command.hpp"

namespace clmulti::detail {

/// Remembers which device last wrote each byte. Where the data really is will not do, because that
/// depends on eviction, and so on timing.
class Lineage {
public:
    /// The device of the chain that the command continues: the one that wrote what it writes, or
    /// else an input that nothing has followed yet. Further readers of an input start new chains.
    /// The host if there is none.
    DeviceIndex device_to_follow(const Command& command) const { return link_of(command).second; }
    void note_planned(const Command& command, DeviceIndex device);
    void forget(BufferId buffer) { writers_.erase(buffer); }

private:
    struct Writer {
        DeviceIndex device{};
        bool is_followed = false;
        friend bool operator==(const Writer&, const Writer&) = default;
    };
    using Writers =
        boost::icl::interval_map<std::size_t, Writer, boost::icl::partial_enricher, std::less,
                                 boost::icl::inplace_identity, boost::icl::inter_section, Interval>;

    /// The access by which the command continues a chain, or null, and the chain's device.
    std::pair<const Access*, DeviceIndex> link_of(const Command& command) const;

    std::map<BufferId, Writers> writers_;
};

} // namespace clmulti::detail
