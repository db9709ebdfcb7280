// Rounding of sizes.
#pragma once

#include <cstddef>

namespace clmulti::detail {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

constexpr std::size_t divide_up(std::size_t value, std::size_t step) {
    return value / step + (value % step != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
    return divide_up(value, step) * step;
}

} // namespace clmulti::detail
