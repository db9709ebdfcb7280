// Lays the members of a batch out as the rows of one driver launch.
#pragma once

#include "common/arithmetic.hpp"
#include "common/batch_row.hpp"
#include "schedule/model/device_traits.hpp"
#include "schedule/model/launches.hpp"

namespace clmulti::detail {

/// The work-group in which the batched form runs a range, or all zeros if that is over `limit`.
Range::Sizes batch_local_for(const KernelState& kernel, const Range& range, std::size_t limit);
/// Whether launches over the two ranges get the same one.
bool shares_groups(const KernelState& kernel, const Range& a, const Range& b);

/// Whether a row's header can describe the range.
inline bool fits_row_header(const Range& range) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    return ((size[0] | size[1] | size[2] | offset[0] | offset[1] | offset[2]) >> 31) == 0 &&
           volume_of(size) >> 31 == 0;
}

/// Whether the launch leaves room on the device for others, and takes few enough rows.
bool fits_a_batch(const KernelState& kernel, const Range& range, const DeviceTraits& device);
/// Cuts such launches of one kernel into as many batches as their rows need.
std::vector<std::vector<MemberIndex>> cut_to_fit_tables(const LaunchList& list,
                                                        std::vector<MemberIndex> members,
                                                        const DeviceTraits& device);

/// Every row gets the same box of work-groups. Members of unequal size are cut into several rows,
/// with the box chosen to balance idle groups against the size of the table.
class BatchTable {
public:
    /// A table of up to `inline_bytes` needs no upload, which the choice takes into account.
    BatchTable(const LaunchList& list, std::span<const MemberIndex> members,
               const Range::Sizes& local, std::size_t inline_bytes);
    BatchTable(const LaunchList& list, const Portion& portion, std::size_t inline_bytes);

    /// Of the driver launch.
    Range range() const;
    std::size_t word_count() const { return rows_ * stride_; }
    void write(Word* table) const;

private:
    using Groups = std::array<std::uint32_t, 3>;

    Groups groups_of(MemberIndex member) const;
    void fit_part(const Stretch& part);
    void fit_members(std::size_t inline_bytes);
    void fit_exactly();
    std::size_t rows_with(const Groups& box) const;

    const LaunchList& list_;
    std::span<const MemberIndex> members_;
    Range::Sizes local_;
    std::size_t stride_;
    /// For each member; empty when all are alike and take one row each.
    std::vector<Groups> groups_;
    Groups first_{};
    Groups box_{};
    std::size_t rows_ = 0;
};

} // namespace clmulti::detail
