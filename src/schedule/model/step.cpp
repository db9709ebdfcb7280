#include "schedule/model/step.hpp"

#include "schedule/model/kernel_state.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace clmulti::detail {
namespace {

std::string_view kind_of_move(const Move& move) {
    if (move.period != 0) {
        return "fill";
    }
    if (move.from.is_host() == move.to.is_host()) {
        return "copy";
    }
    return move.from.is_host() ? "write" : "read";
}

struct Describer {
    std::string operator()(const Launches& launches) const {
        std::vector<std::string> parts;
        for (const LaunchList::Kernel& kernel : launches.list.kernels) {
            const std::string& name = kernel.state->signature.name;
            const std::uint64_t count = kernel.counts.launches;
            if (!kernel.state->is_users) {
                parts.emplace_back("a copy, fill or reduction");
            } else {
                parts.push_back(count == 1 ? fmt::format("launch of '{}'", name)
                                           : fmt::format("{} launches of '{}'", count, name));
            }
        }
        return fmt::format(
            "{}{}", launches.list.members.size() == 1 ? "" : "one of: ", fmt::join(parts, ", "));
    }
    std::string operator()(const Moves& moves) const {
        const std::string_view name = kind_of_move(moves.moves.front());
        return moves.moves.size() == 1
                   ? fmt::format("{} of {} bytes", name, moves.bytes)
                   : fmt::format("{} packed with {} other transfers, {} bytes in all", name,
                                 moves.moves.size() - 1, moves.bytes);
    }
    std::string operator()(const HostWork&) const { return "host task"; }
    std::string operator()(const NativeWork&) const { return "native task"; }
    std::string operator()(const Gate&) const { return "outside event"; }
    std::string operator()(const Join&) const { return "join"; }
};

} // namespace

void merge_needs(Needs& needs) {
    if (needs.size() < 2) {
        return;
    }
    std::sort(needs.begin(), needs.end(),
              [](const Need& a, const Need& b) { return a.step < b.step; });
    std::size_t kept = 0;
    for (const Need& need : needs) {
        if (kept > 0 && needs[kept - 1].step == need.step) {
            needs[kept - 1].data |= need.data;
            needs[kept - 1].on_host |= need.on_host;
        } else {
            needs[kept++] = need;
        }
    }
    needs.resize(kept);
}

std::string describe(const Work& work) { return std::visit(Describer{}, work); }

} // namespace clmulti::detail
