// The table of a merged launch, laid out and written as common/table.hpp describes.
#pragma once

#include "execute/launch/rows.hpp"
#include "platform/topology.hpp"

namespace clmulti::detail {

/// How the work of a merged launch is cut into pieces, and how work-groups find theirs.
struct Pieces {
    /// A row for those work-groups of a member that a box holds.
    struct Box {
        MemberIndex member = 0;
        std::array<std::uint32_t, 3> first_group{};
    };

    /// Of the driver launch.
    Range range{1};
    /// Of all rows together.
    std::size_t row_words = 0;
    /// Empty if each member takes one row, from its first group on.
    std::vector<Box> boxes{};
    /// A batch needs neither.
    std::vector<DirectoryEntry> directory{};
    FusedPlan plan{};
};

/// For a batch. Members of unequal size take several rows, with the box chosen to balance idle
/// groups against the size of the table.
Pieces cut_into_boxes(const OpenDevice& device, const LaunchList& list, const Merged& merged,
                      Rows& rows);
/// For a fused launch.
Pieces cut_by_directory(const OpenDevice& device, const LaunchList& list, const Merged& merged,
                        Rows& rows);

/// On a CPU every fused launch has this range, since PoCL cannot overlap launches of unlike widths.
inline Range range_for_loops(const OpenDevice& device) {
    return Range(device.info.compute_units).local(1);
}

/// Its size is known before a word is written, so that it can go straight to where it is sent from.
class Table {
public:
    Table(const OpenDevice& device, const LaunchList& list, const Merged& merged);

    const Range& range() const { return pieces_.range; }
    const FusedPlan& plan() const { return pieces_.plan; }
    std::size_t local_bytes() const { return rows_.local_bytes(); }
    std::size_t word_count() const {
        return pieces_.row_words + std::span(pieces_.directory).size_bytes() / sizeof(Word);
    }
    void write(Word* words);

private:
    const LaunchList& list_;
    const Merged& merged_;
    Rows rows_;
    Pieces pieces_;
};

} // namespace clmulti::detail
