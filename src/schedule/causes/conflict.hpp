// Works out why one launch must follow another.
#pragma once

#include "schedule/model/launches.hpp"

namespace clmulti::detail {

/// One launch of a step.
struct ListedLaunch {
    const LaunchList& list;
    MemberIndex index = 0;

    const Member& member() const { return list.members[index]; }
    const KernelState& kernel() const { return list.kernel_of(member()); }
};

struct LaunchConflict {
    WaitKind kind = WaitKind::Widened;
    /// All of the later launch's parameters that order the two. Some may be there twice.
    SmallVector<std::uint16_t, 8> parameters;
    /// Of either launch.
    std::vector<LooseIndex> loose_indices;
};

/// Empty if the two are independent, which is quick to find. Otherwise it evaluates the footprints
/// of both.
std::optional<LaunchConflict> conflict_between(const ListedLaunch& earlier,
                                               const ListedLaunch& later);

} // namespace clmulti::detail
