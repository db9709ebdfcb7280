// The contract between the code that fills a batch's table and the batched kernel that reads it.
#pragma once

#include "common/signature.hpp"

#include <array>
#include <cstdint>

namespace clmulti::detail {

/// A batch is one 3-D driver launch with no offset, whose local size is that of its members.
/// Work-group (x, y, r) reads row r, and acts as group `first_group + (x, y, 0)` of the launch that
/// the row describes; work-items that fall outside `size` return at once. A launch may take several
/// rows. A row is this header followed by the launch's argument words.
///
/// The batched kernel's parameters are `clmulti_table_parameters` of cl/library/table.cl, and then
/// the kernel's own `constant` and `local` parameters, which the members share.
struct RowHeader {
    std::array<std::uint32_t, 3> size;
    std::array<std::uint32_t, 3> offset;
    std::array<std::uint32_t, 3> first_group;
    std::uint32_t dimensions;
};

/// The work-group that the library aims for where the caller gives none, and its width in two or
/// three dimensions.
inline constexpr std::size_t usual_group_size = 256;
inline constexpr std::size_t usual_group_width = 32;

inline constexpr std::size_t row_header_words = sizeof(RowHeader) / sizeof(Word);
static_assert(sizeof(RowHeader) % sizeof(Word) == 0);

/// On CPU drivers an early return before a barrier slows the whole kernel by a third. So where no
/// rows are passed by value, and small tables gain little, the rows of a kernel that sees its
/// groups hold no group outside `size`, and it does not test for any.
inline bool needs_exact_rows(const Signature& kernel, bool has_inline_rows) {
    return kernel.sees_groups && !has_inline_rows;
}

} // namespace clmulti::detail
