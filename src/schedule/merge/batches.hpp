// Which launches of one kernel can run side by side as a batch.
#pragma once

#include "common/arithmetic.hpp"
#include "common/table.hpp"
#include "schedule/model/device_traits.hpp"
#include "schedule/model/launches.hpp"

#include <numeric>

namespace clmulti::detail {

/// The most work-groups that every driver allows in the second and third dimensions.
inline constexpr std::uint32_t most_groups_across = 65535;

/// The work-group in which the batched form runs a range, or all zeros if that is over `limit`.
Range::Sizes batch_local_for(const KernelState& kernel, const Range& range, std::size_t limit);
/// Whether launches over the two ranges get the same one.
bool shares_groups(const KernelState& kernel, const Range& a, const Range& b);

/// Whether the launch leaves room on the device for others, and takes few enough rows.
bool fits_a_batch(const KernelState& kernel, const Range& range, const DeviceTraits& device);
/// Cuts such launches of one kernel into as many batches as their rows need.
std::vector<std::vector<MemberIndex>> cut_to_fit_tables(const LaunchList& list,
                                                        std::vector<MemberIndex> members,
                                                        const DeviceTraits& device);

/// The work-items for each index along the range's last dimension, which is what a split divides.
inline std::size_t items_in_a_layer(const Range& range) {
    const Range::Sizes& size = range.global_size();
    return std::reduce(size.begin(), size.begin() + range.dimensions() - 1, std::size_t{1},
                       std::multiplies());
}

} // namespace clmulti::detail
