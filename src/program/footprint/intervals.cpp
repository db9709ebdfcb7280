#include "program/footprint/intervals.hpp"

#include <algorithm>
#include <bit>

namespace clmulti::detail {
namespace {

/// For an operation that takes its extremes at the ends of its operands.
template <class Calculate>
NumberRange by_corners(NumberRange a, NumberRange b, Calculate calculate) {
    if (!a.is_known() || !b.is_known()) {
        return {};
    }
    const auto [low, high] = std::minmax({calculate(a.low, b.low), calculate(a.low, b.high),
                                          calculate(a.high, b.low), calculate(a.high, b.high)});
    return low == unknown_value ? NumberRange{} : NumberRange{low, high};
}

bool lies_in(NumberRange a, std::int64_t low, std::int64_t high) {
    return a.is_known() && std::min(a.low, a.high) >= low && std::max(a.low, a.high) <= high;
}

constexpr std::int64_t largest_value = std::numeric_limits<std::int64_t>::max();

bool is_natural(NumberRange a) { return lies_in(a, 0, largest_value); }
bool is_positive(NumberRange a) { return lies_in(a, 1, largest_value); }

/// All the bits up to the highest one that is set.
std::int64_t filled(std::int64_t bits) {
    return static_cast<std::int64_t>(
        (std::uint64_t{1} << std::bit_width(static_cast<std::uint64_t>(bits))) - 1);
}

/// The bits that are not the same in all numbers of an interval that is not negative.
std::int64_t varying_bits(NumberRange a) { return filled(a.low ^ a.high); }

NumberRange remainder_of(NumberRange a, NumberRange b) {
    if (!is_positive(b)) {
        return {};
    }
    if (a.is_known() && b.is_point() && a.low / b.low == a.high / b.low) {
        return {a.low % b.low, a.high % b.low};
    }
    const std::int64_t most = b.high - 1;
    return {std::clamp<std::int64_t>(a.low, -most, 0),
            a.high == unknown_value ? most : std::clamp<std::int64_t>(a.high, 0, most)};
}

/// Whether `& mask` keeps the numbers of `a` in order: it keeps a run of bits that reaches as high
/// as they differ.
bool keeps_order(NumberRange a, NumberRange mask) {
    if (!a.is_known() || !mask.is_point()) {
        return false;
    }
    const std::int64_t from_lowest = mask.low | (mask.low - 1);
    return mask.low == 0 || from_lowest == -1 ||
           ((a.low ^ a.high) >= 0 && (varying_bits(a) & ~from_lowest) == 0);
}

NumberRange and_of(NumberRange a, NumberRange b) {
    if (keeps_order(a, b) || keeps_order(b, a)) {
        return {a.low & b.low, a.high & b.high};
    }
    if (is_natural(a) && is_natural(b)) {
        return {
            a.low & ~varying_bits(a) & b.low & ~varying_bits(b),
            std::min({a.high, b.high, (a.high | varying_bits(a)) & (b.high | varying_bits(b))})};
    }
    if (is_natural(a) || is_natural(b)) {
        return {0, is_natural(a) ? a.high : b.high};
    }
    return {};
}

NumberRange or_of(NumberRange a, NumberRange b, bool is_exclusive) {
    const std::int64_t lows = is_exclusive ? a.low ^ b.low : a.low | b.low;
    if (a.is_point() && b.is_point()) {
        return {lows, lows};
    }
    if (!is_natural(a) || !is_natural(b)) {
        return {};
    }
    const std::int64_t varying = varying_bits(a) | varying_bits(b);
    const std::int64_t sum = multiply_add(a.high, 1, b.high);
    return {is_exclusive ? lows & ~varying : std::max({lows & ~varying, a.low, b.low}),
            sum == unknown_value ? lows | varying : std::min(lows | varying, sum)};
}

NumberRange negated(NumberRange a) {
    return {multiply_add(0, -1, a.high), multiply_add(0, -1, a.low)};
}

NumberRange maximum_of(NumberRange a, NumberRange b) {
    const bool is_bounded = a.high != unknown_value && b.high != unknown_value;
    return {std::max(a.low, b.low), is_bounded ? std::max(a.high, b.high) : unknown_value};
}

} // namespace

NumberRange apply(Operation operation, NumberRange a, NumberRange b) {
    using Value = std::int64_t;
    switch (operation) {
    case Operation::Multiply:
        return by_corners(a, b, [](Value x, Value y) { return multiply_add(0, x, y); });
    case Operation::Divide:
        return is_positive(b) || is_positive(negated(b))
                   ? by_corners(a, b, [](Value x, Value y) { return x / y; })
                   : NumberRange{};
    case Operation::Remainder:
        return remainder_of(a, b);
    case Operation::ShiftLeft:
        return lies_in(b, 0, 62)
                   ? by_corners(a, b,
                                [](Value x, Value y) { return multiply_add(0, x, Value{1} << y); })
                   : NumberRange{};
    case Operation::ShiftRight:
        return lies_in(b, 0, 63) ? by_corners(a, b, [](Value x, Value y) { return x >> y; })
                                 : NumberRange{};
    case Operation::And:
        return and_of(a, b);
    case Operation::Or:
    case Operation::Xor:
        return or_of(a, b, operation == Operation::Xor);
    case Operation::Minimum:
        return negated(maximum_of(negated(a), negated(b)));
    case Operation::Maximum:
        return maximum_of(a, b);
    }
    return {};
}

} // namespace clmulti::detail
