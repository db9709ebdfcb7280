#include "schedule/merge/batches.hpp"

#include "common/arithmetic.hpp"

#include <bit>

namespace clmulti::detail {
namespace {

/// Each layer of work-groups takes a row, and so does each group where rows must be exact.
std::size_t rows_at_worst(const KernelState& kernel, const Range& range,
                          const DeviceTraits& device) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& local = range.local_size();
    return needs_exact_boxes(kernel.signature, device.has_inline_rows)
               ? volume_of(size) / volume_of(local)
               : size[2];
}

} // namespace

Range::Sizes batch_local_for(const KernelState& kernel, const Range& range, std::size_t limit) {
    if (kernel.fixes_groups()) {
        const Range::Sizes& local = range.local_size();
        return volume_of(local) <= limit ? local : Range::Sizes{};
    }
    if (limit == 0) {
        return {};
    }
    const std::size_t size = std::bit_floor(std::min(limit, usual_group_size));
    const std::size_t width = range.dimensions() == 1 ? size : std::min(size, usual_group_width);
    return {width, size / width, 1};
}

bool shares_groups(const KernelState& kernel, const Range& a, const Range& b) {
    return kernel.fixes_groups() ? a.local_size() == b.local_size()
                                 : (a.dimensions() == 1) == (b.dimensions() == 1);
}

bool fits_a_batch(const KernelState& kernel, const Range& range, const DeviceTraits& device) {
    constexpr std::size_t most_rows_of_a_member = 1024;
    const Range::Sizes& size = range.global_size();
    return volume_of(size) < device.filling_items &&
           rows_at_worst(kernel, range, device) <= most_rows_of_a_member;
}

std::vector<std::vector<MemberIndex>> cut_to_fit_tables(const LaunchList& list,
                                                        std::vector<MemberIndex> members,
                                                        const DeviceTraits& device) {
    std::vector<std::vector<MemberIndex>> parts;
    std::size_t rows = 0;
    std::pair<std::uint32_t, std::size_t> last_range{UINT32_MAX, 0};
    for (std::size_t i = members.size(); i-- > 1;) {
        const Member& member = list.members[members[i]];
        if (member.range != last_range.first) {
            last_range = {member.range,
                          rows_at_worst(list.kernel_of(member), list.range_of(member), device)};
        }
        rows += last_range.second;
        if (rows > most_groups_across / 2) {
            parts.emplace_back(&members[i], members.data() + members.size());
            members.resize(i);
            rows = 0;
        }
    }
    parts.push_back(std::move(members));
    return parts;
}

} // namespace clmulti::detail
