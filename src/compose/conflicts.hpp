// What the pieces of a split launch touch, and whether they get in each other's way.
#pragma once

#include "core/buffer.hpp"

namespace clmulti::detail {

/// Two parameters, or one twice.
struct Conflict {
    std::size_t writer = 0;
    std::size_t other = 0;
};

/// Finds bytes that one piece writes and another touches. Pieces run as separate launches, in no
/// order and on separate copies of the data, so there must be none. A rectangle counts with its
/// gaps, which move between devices with it.
std::optional<Conflict> conflict_among(std::span<const std::vector<Access>> pieces);

/// From the first to the last byte of `argument` that is touched through the parameter.
ByteRange hull_of(std::span<const Access> accesses, std::size_t parameter, const Bytes& argument);

} // namespace clmulti::detail
