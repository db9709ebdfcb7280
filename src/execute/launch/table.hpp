// The table of a merged launch, as common/table.hpp describes it.
#pragma once

#include "common/table.hpp"
#include "platform/topology.hpp"
#include "schedule/model/launches.hpp"

#include <boost/container/vector.hpp>

namespace clmulti::detail {

/// What the driver launch must be given beside its table.
struct TableUse {
    Range range;
    /// These two are for a fused kernel. The bytes are for the teams of whichever member has most.
    FusedPlan plan{};
    std::size_t local_bytes = local_alignment;
};

class Table {
public:
    /// All of a row but its arguments.
    struct Frame {
        Word head = 0;
        RowShape shape{};
        Word teams_word = 0;
        /// Of work-groups if there are teams, and otherwise of work-items.
        std::uint32_t count = 0;
        std::uint32_t teams = 0;
        bool has_shape = false;
    };

    /// Empty, with room for that many rows and a directory of them.
    Table(const LaunchList& list, const Merged& merged, std::size_t rows);

    /// The results of these two are valid until the next call.
    const Frame& frame_of(const Member& member) { return look_up(member).frame; }
    const Frame& add_row(const Member& member);
    /// The last row, of a batch, begins at this work-group of its member.
    void start_row_at(const Range& range, const Range::Sizes& group) {
        std::ranges::copy(row_shape(range, group), end_ - shape_words);
    }
    void add_directory(std::span<const DirectoryEntry> directory);

    std::span<const Word> words() const { return {words_.data(), end_}; }

    TableUse use{};

private:
    /// One of the list's kernels. Its launches mostly share a range, so the last frame is kept.
    struct Kernel {
        Frame frame{};
        /// The list's range for which the frame holds.
        std::uint32_t range = UINT32_MAX;
        std::uint32_t argument_words = 0;
        /// As in FusedKernel::Member.
        std::uint32_t index = 0;
        std::uint32_t variable_bytes = 0;
        const KernelState* state = nullptr;
    };

    const Kernel& look_up(const Member& member);
    void add_teams(const Member& member, Kernel& kernel);

    const LaunchList& list_;
    const Merged& merged_;
    SmallVector<Kernel, 8> kernels_;
    boost::container::vector<Word> words_;
    Word* end_ = nullptr;
};

/// For a batch. Members of unequal size take several rows, with the box chosen to balance idle
/// groups against the size of the table.
Table table_of_boxes(const OpenDevice& device, const LaunchList& list, const Merged& merged);
Table table_with_directory(const OpenDevice& device, const LaunchList& list, const Merged& merged);

inline Table table_of(const OpenDevice& device, const LaunchList& list, const Merged& merged) {
    return (merged.is_batch() ? table_of_boxes : table_with_directory)(device, list, merged);
}

/// On a CPU every fused launch has this range, since PoCL cannot overlap launches of unlike widths.
inline Range range_for_loops(const OpenDevice& device) {
    return Range(device.info.compute_units).local(1);
}

} // namespace clmulti::detail
