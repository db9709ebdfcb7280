// Arithmetic on integers, and on ranges of them, that may be unknown.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

namespace clmulti::detail {

/// Stands for a number that could be anything. As a bound, it is no bound.
inline constexpr std::int64_t unknown_value = std::numeric_limits<std::int64_t>::min();

/// `a + b * c`. Unknown if any of them is, or if the result is near overflowing.
inline std::int64_t multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
    constexpr double limit = 0x1p62;
    const double magnitude = std::abs(static_cast<double>(a)) +
                             std::abs(static_cast<double>(b) * static_cast<double>(c));
    return magnitude < limit ? a + b * c : unknown_value;
}

/// Both ends belong to it.
struct NumberRange {
    std::int64_t low = unknown_value;
    std::int64_t high = unknown_value;

    bool is_known() const { return low != unknown_value && high != unknown_value; }
    bool is_point() const { return is_known() && low == high; }
};

/// What sums and multiples cannot express. None of them wraps.
enum class Operation : std::uint16_t {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Minimum,
    Maximum
};

/// Holds the result for all operands from the two intervals. Of two points it is a point, or
/// unknown.
NumberRange apply(Operation operation, NumberRange a, NumberRange b);

} // namespace clmulti::detail
