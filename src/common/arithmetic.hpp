// Arithmetic on sizes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace clmulti::detail {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

constexpr std::size_t divide_up(std::size_t value, std::size_t step) {
    return value / step + (value % step != 0 ? 1 : 0);
}

constexpr std::size_t round_up(std::size_t value, std::size_t step) {
    return divide_up(value, step) * step;
}

constexpr std::size_t volume_of(const std::array<std::size_t, 3>& sizes) {
    return sizes[0] * sizes[1] * sizes[2];
}

/// 2^64 over the golden ratio. The high bits of a product with it make a cheap hash.
inline constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

} // namespace clmulti::detail
