// The table that a fused kernel reads. cl/library/fused_*.cl must agree with this file.
//
// A *row* describes one launch. A *strand* is some rows that run in order, and is cut into
// *pieces*: piece p runs the p-th stretch of work-items of each row. One work-group runs a piece.
// Where a member needs work-groups, counts and stretches are of groups, not of work-items.
//
// The table holds all rows, and then a directory with an entry for each strand and one for the end.
#pragma once

#include "common/footprint.hpp"

namespace clmulti::detail {

constexpr Word pair_of(std::size_t low, std::size_t high) { return Word{low} | Word{high} << 32; }

/// No count reaches this, so a piece of this length is all of its strand.
inline constexpr std::uint32_t whole_strand = 1U << 31;

/// A row is a head, the argument words and perhaps a shape. The head is a pair of the count and
/// these fields. A `local` argument's word is an offset in local memory.
constexpr Word row_fields(std::size_t member, std::size_t dimensions, std::size_t row_words) {
    return pair_of(0, member | dimensions << 8 | row_words << 16);
}

/// Left out, with 0 dimensions in the head, if the range has one dimension and no offset, and the
/// member cannot see its groups.
using RowShape = std::array<Word, 4>;

inline RowShape row_shape(const Range& range) {
    const Range::Sizes& size = range.global_size();
    const Range::Sizes& offset = range.global_offset();
    const Range::Sizes& local = range.local_size();
    return {pair_of(size[0], size[1]), pair_of(size[2], offset[0]), pair_of(offset[1], offset[2]),
            pair_of(local[0] | local[1] << 16, local[2])};
}

/// If the member needs work-groups, a pair follows the shape: how many *teams* of real work-items
/// play one of its groups each, and the bytes from one team's local memory to the next's.
constexpr std::size_t longest_row(std::size_t argument_words) {
    return 1 + argument_words + RowShape().size() + 1;
}

struct DirectoryEntry {
    /// The number of its first piece, and the index of its first word.
    Word start = 0;
    /// The length of each piece, and how many pieces must be done before one of these begins.
    Word rule = 0;
};

/// The kernel's argument that says how to read the table.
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

/// Rows pass through local memory, so they must be short.
inline constexpr std::size_t most_argument_words = 128;
/// Each `local` variable and argument starts at a multiple of this, which suits every type.
inline constexpr std::size_t local_alignment = 128;

} // namespace clmulti::detail
