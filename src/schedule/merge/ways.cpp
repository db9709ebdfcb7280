#include "schedule/merge/ways.hpp"

#include "common/arithmetic.hpp"
#include "common/table.hpp"
#include "schedule/merge/strands.hpp"

namespace clmulti::detail {
namespace {

constexpr std::size_t warp = 32;
constexpr std::size_t largest_group = 1024;
/// Work-items in a level above which the largest work-groups do better than the usual ones.
constexpr std::size_t wide_level = 16384;
/// Finding strands costs the host as much for this many members as counters cost for one level.
constexpr std::size_t members_worth_a_level = 16;

/// Estimates of how long a fused launch takes on the device.
class Costs {
public:
    Costs(const LaunchList& list, const DeviceTraits& device) : list_(list), device_(device) {}

    /// With `between` seconds from one level to the next.
    double by_levels(const Levels& levels, double between) const {
        return sum_over(levels.members, levels.ends,
                        [&](std::span<const MemberIndex> level) {
                            double longest = 0;
                            for (const MemberIndex member : level) {
                                longest = std::max(longest, item_seconds(member));
                            }
                            return between + longest;
                        })
                   .all +
               busy_seconds(levels.members);
    }

    double by_own_element(const Strands& strands) const {
        return sum_over(strands.members, strands.ends,
                        [&](std::span<const MemberIndex> strand) {
                            double seconds = 0;
                            for (const MemberIndex member : strand) {
                                seconds += item_seconds(member);
                            }
                            return seconds;
                        })
                   .longest +
               busy_seconds(strands.members) / 2;
    }

    double in_one_group(std::span<const MemberIndex> strand, std::size_t group_size) const {
        double seconds = 0;
        for (const MemberIndex index : strand) {
            const Member& member = list_.members[index];
            const Range& range = list_.range_of(member);
            const std::size_t own = volume_of(range.local_size());
            const std::size_t at_once =
                list_.kernel_of(member).needs_group ? own * teams_in(group_size, own) : group_size;
            seconds += device_.pace.barrier +
                       static_cast<double>(divide_up(volume_of(range.global_size()), at_once)) *
                           item_seconds(index);
        }
        return seconds;
    }

    double by_one_group(const Strands& strands, std::size_t group_size) const {
        const Sum sum =
            sum_over(strands.members, strands.ends, [&](std::span<const MemberIndex> strand) {
                return in_one_group(strand, group_size);
            });
        const std::size_t at_once =
            std::max<std::size_t>(device_.pace.items_at_once / group_size, 1);
        return std::max(sum.longest, sum.all / static_cast<double>(at_once));
    }

    double busy_seconds(std::span<const MemberIndex> members) const {
        double seconds = 0;
        for (const MemberIndex index : members) {
            const Member& member = list_.members[index];
            seconds += device_.pace.busy_seconds(member.effort,
                                                 volume_of(list_.range_of(member).global_size()));
        }
        return seconds;
    }

    std::size_t work_items(std::span<const MemberIndex> members) const {
        std::size_t items = 0;
        for (const MemberIndex member : members) {
            items += volume_of(list_.range_of(list_.members[member]).global_size());
        }
        return items;
    }

private:
    struct Sum {
        double all = 0;
        double longest = 0;
    };

    template <class Seconds>
    static Sum sum_over(std::span<const MemberIndex> members, std::span<const std::uint32_t> ends,
                        const Seconds& seconds_of) {
        Sum sum;
        std::uint32_t begin = 0;
        for (const std::uint32_t end : ends) {
            const double seconds = seconds_of(members.subspan(begin, end - begin));
            sum = {sum.all + seconds, std::max(sum.longest, seconds)};
            begin = end;
        }
        return sum;
    }

    double item_seconds(MemberIndex member) const {
        return device_.pace.item_seconds(list_.members[member].effort);
    }

    const LaunchList& list_;
    const DeviceTraits& device_;
};

/// Work-groups start in order, so a long strand that came late would run on alone at the end.
Strands longest_first(const Strands& strands, const Costs& costs, std::size_t group_size) {
    std::vector<std::pair<double, std::span<const MemberIndex>>> timed;
    std::uint32_t begin = 0;
    for (const std::uint32_t end : strands.ends) {
        const auto strand = std::span(strands.members).subspan(begin, end - begin);
        timed.emplace_back(costs.in_one_group(strand, group_size), strand);
        begin = end;
    }
    std::ranges::stable_sort(timed, std::greater(), [](const auto& each) { return each.first; });
    Strands sorted;
    for (const auto& [seconds, strand] : timed) {
        sorted.members.insert(sorted.members.end(), strand.begin(), strand.end());
        sorted.ends.push_back(field_of(sorted.members.size()));
    }
    return sorted;
}

} // namespace

std::size_t teams_in(std::size_t group_size, std::size_t member_group_size) {
    // A team within one warp takes none of them.
    constexpr std::size_t spare_barriers = 15;
    const std::size_t teams =
        std::max<std::size_t>(group_size / std::max(member_group_size, warp), 1);
    return member_group_size <= warp ? teams : std::min(teams, spare_barriers);
}

bool GroupSizes::add(const Range& range) {
    const std::size_t size = volume_of(range.local_size());
    const bool may_be_a_part = fusing_.has_partial_barriers && (size < warp || size % warp == 0);
    const std::size_t exact = may_be_a_part ? exact_ : size;
    const std::size_t least = std::max(least_, size);
    if (fusing_.style != Fusing::Style::Groups || (exact_ != 0 && exact != exact_) ||
        (exact != 0 && least > exact)) {
        return false;
    }
    least_ = least;
    exact_ = exact;
    return true;
}

std::optional<Merged> cheapest_way(const LaunchList& list, const Levels& levels,
                                   const GroupSizes& groups, const std::shared_ptr<FusedForm>& form,
                                   const DeviceTraits& device, bool repeats) {
    const auto group_of = [&](std::size_t wanted) {
        return device.fusing.style == Fusing::Style::Loops
                   ? 1
                   : groups.closest_to(std::min(wanted, form->max_group_size));
    };
    Merged fused{form, Way::SideBySide, {group_of(usual_group_size), 1, 1}};
    const auto by_levels = [&](Way way) {
        fused.way = way;
        fused.members.assign(levels.members.begin(), levels.members.end());
        fused.ends = levels.ends;
        return fused;
    };
    const Costs costs(list, device);
    const auto widen_if_needed = [&] {
        if (costs.work_items(levels.members) > wide_level * levels.ends.size()) {
            fused.local[0] = group_of(largest_group);
        }
    };
    if (levels.ends.size() == 1) {
        // A compute unit has barriers for only one to four work-groups that hold teams.
        if (groups.least() != 0) {
            widen_if_needed();
        }
        return by_levels(Way::SideBySide);
    }

    const bool has_counters = device.fusing.has_counters;
    if (repeats || !has_counters ||
        levels.members.size() < members_worth_a_level * levels.ends.size()) {
        double least = costs.by_levels(levels, has_counters ? device.pace.counted_level
                                                            : device.pace.driver_launch);
        Strands strands = strands_of(list, levels.members);
        const auto consider = [&](Way way, std::size_t group_size, double seconds) {
            if (seconds < least) {
                least = seconds;
                fused.way = way;
                fused.local[0] = group_size;
            }
        };
        if (strands.are_elementwise && groups.least() == 0) {
            consider(Way::OwnElement, fused.local[0], costs.by_own_element(strands));
        }
        for (const std::size_t size : {fused.local[0], group_of(largest_group)}) {
            consider(Way::OneGroup, size, costs.by_one_group(strands, size));
        }
        if (fused.way == Way::OneGroup && repeats) {
            strands = longest_first(strands, costs, fused.local[0]);
        }
        if (fused.way != Way::SideBySide) {
            fused.members = std::move(strands.members);
            fused.ends = std::move(strands.ends);
            return fused;
        }
    }
    if (!has_counters) {
        return std::nullopt;
    }
    // Every work-group passes through one counter, so wide levels are faster in fewer of them.
    widen_if_needed();
    return by_levels(Way::Counters);
}

} // namespace clmulti::detail
