// A hash that is cheap enough for every launch.
#pragma once

#include "common/arithmetic.hpp"

namespace clmulti::detail {

/// The hash with one more value in it.
constexpr std::uint64_t stirred(std::uint64_t hash, std::uint64_t value) {
    hash = (hash ^ value) * golden_ratio;
    return hash ^ (hash >> 32);
}

} // namespace clmulti::detail
