// The table of a merged launch: the contract between the code that writes it and the generated
// kernel that reads it. cl/library/row.cl and the two *_main.cl files must agree with this file.
//
// A *row* describes one of the user's launches. The rows' work is cut into *pieces*, and one
// work-group runs a piece. It finds that piece in one of two ways:
//
// - In a batch, which is one kernel side by side, a piece is one of the launch's own work-groups,
//   and its place in the driver's 3-D range says which. Work-group (x, y, r) reads row r, and acts
//   as the group that lies (x, y, 0) past that row's first. Work-items outside the row's range
//   return at once. All rows get the same *box* of groups, so a launch may take several.
// - In a fused launch a *directory* follows the rows. A *strand* is some rows that run in order,
//   and its piece p runs the p-th stretch of work-items of each. The directory has an entry for
//   each strand and one for the end. Where a member needs work-groups, stretches are of groups.
#pragma once

#include "common/signature.hpp"

#include <array>
#include <cstdint>

namespace clmulti::detail {

/// The work-group that the library aims for where the caller gives none, and its width in two or
/// three dimensions.
inline constexpr std::size_t usual_group_size = 256;
inline constexpr std::size_t usual_group_width = 32;

/// The numbers of a table have 32 bits, and go two to a word.
constexpr std::uint32_t field_of(std::size_t value) { return static_cast<std::uint32_t>(value); }
constexpr Word pair_of(std::size_t low, std::size_t high) { return Word{low} | Word{high} << 32; }

inline bool fits_a_row(const Range& range) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    return ((size[0] | size[1] | size[2] | offset[0] | offset[1] | offset[2]) >> 31) == 0 &&
           volume_of(size) >> 31 == 0;
}

/// A row is this head, the argument words, and perhaps a shape and then a word for teams. `width`
/// is the range's first size, and `member` the kernel's place in the generated one.
constexpr Word row_head(std::size_t width, std::size_t member, std::size_t dimensions,
                        std::size_t row_words) {
    return pair_of(width, member | dimensions << 8 | row_words << 16);
}

/// The rest of the range. A fused launch leaves it out, with 0 dimensions in the head, if the range
/// has one dimension and no offset, and the member cannot see its groups.
using RowShape = std::array<Word, 4>;
inline constexpr std::size_t shape_words = std::tuple_size_v<RowShape>;

/// `groups` is what the driver's own work-groups do not tell: in a batch the id of the row's first
/// group, and in a fused launch the member's local size. A kernel that asks only about its first
/// dimension never loads the last word.
inline RowShape row_shape(const Range& range, const Range::Sizes& groups) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    return {pair_of(size[1], size[2]), pair_of(groups[0], groups[1]), pair_of(groups[2], offset[0]),
            pair_of(offset[1], offset[2])};
}

/// For a member of a fused launch that needs work-groups: how many it has, how many *teams* of real
/// work-items play one each, and the bytes from one team's local memory to the next's. The word of
/// each of its `local` arguments is then an offset in those bytes.
constexpr Word row_teams(std::size_t groups, std::size_t teams, std::size_t team_bytes) {
    return pair_of(groups, teams | team_bytes << 8);
}

constexpr std::size_t longest_row(std::size_t argument_words) {
    return 1 + argument_words + shape_words + 1;
}

/// On CPU drivers an early return before a barrier slows the whole kernel by a third. So where no
/// rows are passed by value, and small tables gain little, the boxes of a kernel that sees its
/// groups hold no group outside the range, and it does not test for any.
inline bool needs_exact_boxes(const Signature& kernel, bool has_inline_rows) {
    return kernel.sees_groups && !has_inline_rows;
}

/// No count reaches this, so a piece of this length is all of its strand.
inline constexpr std::uint32_t whole_strand = 1U << 31;

struct DirectoryEntry {
    /// The number of its first piece, and the index of its first word.
    Word start = 0;
    /// The length of each piece, and how many pieces must be done before one of these begins.
    Word rule = 0;
};

/// The argument of a fused kernel that says how to read the directory.
struct FusedPlan {
    /// The index of the directory's first word.
    std::uint32_t directory = 0;
    std::uint32_t strands = 0;
    std::uint32_t pieces = 0;
    /// Only these work-items of each row run.
    std::uint32_t first_item = 0;
    std::uint32_t end_item = whole_strand;
    /// A barrier comes before each row.
    std::uint32_t has_barriers = 0;
    /// Work-groups draw pieces from a counter, and count those that are done.
    std::uint32_t has_counters = 0;
};

/// A fused kernel passes rows through local memory, so they must be short.
inline constexpr std::size_t most_argument_words = 128;
/// Each `local` variable and argument starts at a multiple of this, which suits every type.
inline constexpr std::size_t local_alignment = 128;

} // namespace clmulti::detail
