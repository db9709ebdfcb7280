// Chooses how the members of a fused launch are kept in order.
#pragma once

#include "schedule/merge/kernel_forms.hpp"
#include "schedule/model/device_traits.hpp"

namespace clmulti::detail {

/// Consecutive levels of a step.
struct Levels {
    /// Level by level.
    std::span<const MemberIndex> members;
    /// Where each level ends, counted from the first member.
    std::vector<std::uint32_t> ends;
};

/// How many of a member's work-groups a work-group of a fused launch can run at once. Each takes
/// whole warps, and if more than one, a barrier of its own.
std::size_t teams_in(std::size_t group_size, std::size_t member_group_size);

/// The work-groups that members which need one ask of a fused launch.
class GroupSizes {
public:
    explicit GroupSizes(const Fusing& fusing) : fusing_(fusing) {}

    /// False, with nothing changed, if no fused launch could hold that member too.
    bool add(const Range& range);
    /// `wanted`, if those members allow it and it is at least what they need.
    std::size_t closest_to(std::size_t wanted) const {
        return exact_ != 0 ? exact_ : std::max(wanted, least_);
    }
    std::size_t least() const { return least_; }

private:
    Fusing fusing_;
    std::size_t least_ = 0;
    std::size_t exact_ = 0;
};

/// The fused launch that should run the levels soonest, or nothing if a driver launch for each
/// level should be sooner. Finding strands takes the host's time too, unless the launch `repeats`.
std::optional<Merged> cheapest_way(const LaunchList& list, const Levels& levels,
                                   const GroupSizes& groups, const std::shared_ptr<FusedForm>& form,
                                   const DeviceTraits& device, bool repeats);

} // namespace clmulti::detail
