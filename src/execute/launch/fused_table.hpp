// Writes the table of a fused launch, and cuts its work into pieces. See fused_row.hpp.
#pragma once

#include "platform/topology.hpp"
#include "program/fuse/fused_kernel.hpp"
#include "program/fuse/fused_row.hpp"
#include "schedule/model/launches.hpp"

namespace clmulti::detail {

/// Serves one launch after another, so that its memory is used again.
class FusedTable {
public:
    /// `serials` are those of the kernels, in the order of FusedKernel::members.
    FusedTable(const OpenDevice& device, std::vector<std::uint64_t> serials,
               const FusedKernel& kernel);

    /// The calls below then describe this launch.
    void encode(const LaunchList& list, const Fused& fused);

    std::size_t word_count() const {
        return plan_.directory + 2 * (std::size_t{plan_.strands} + 1);
    }
    void write(Word* words) const;
    const FusedPlan& plan() const { return plan_; }
    Range range() const;
    /// For the `local` variables and arguments of whichever member has most.
    std::size_t local_bytes() const { return local_bytes_; }

private:
    /// What the rows of one of the list's kernels share.
    struct Kernel {
        /// row_fields() for a row without a shape.
        Word fields = 0;
        std::size_t words = 0;
        /// Its rows have a shape whatever their range.
        bool sees_groups = false;
        const KernelState* state = nullptr;
        std::size_t variable_bytes = 0;
    };

    /// The work of some rows.
    struct Load {
        /// The greatest count among them.
        std::uint32_t count = 0;
        /// As in the last row; 0 unless the count is of work-groups.
        std::uint32_t teams = 0;
        float operations = 0;
    };

    static bool needs_shape(const Kernel& kernel, const Range& range) {
        return kernel.sees_groups || range.dimensions() > 1 || range.global_offset()[0] != 0;
    }

    void look_up_kernels(const LaunchList& list, std::size_t rows);
    Load add_rows(const LaunchList& list, std::span<const MemberIndex> members);
    Load add_shape(const Kernel& kernel, const Range& range, Word* row);
    void add_strand(const LaunchList& list, std::span<const MemberIndex> members);
    /// Cuts the strands that were added since the last call into pieces, and returns their number.
    std::uint32_t close_level();
    std::uint32_t piece_items() const;
    std::size_t repeat_level(const LaunchList& list, const Fused& fused, std::size_t level,
                             std::uint32_t pieces);
    void encode_levels(const LaunchList& list, const Fused& fused);

    const OpenDevice& device_;
    const bool loops_;
    const std::vector<std::uint64_t> serials_;
    const FusedKernel& kernel_;

    std::vector<Kernel> kernels_;
    std::vector<Word> rows_;
    std::vector<DirectoryEntry> directory_;
    FusedPlan plan_;
    Way way_ = Way::SideBySide;
    std::uint32_t group_size_ = 1;
    std::size_t local_bytes_ = 0;
    std::uint32_t widest_level_ = 0;

    /// The strands of the level that is being added, and their sums. Where members need groups,
    /// `items` counts the real work-items that they take up.
    struct Level {
        std::uint32_t first_strand = 0;
        std::size_t items = 0;
        std::size_t groups = 0;
        float operations = 0;
    } level_;
};

/// On a CPU every fused launch has this range, since PoCL cannot overlap launches of unlike widths.
inline Range range_for_loops(const OpenDevice& device) {
    return Range(device.info.compute_units).local(1);
}

} // namespace clmulti::detail
