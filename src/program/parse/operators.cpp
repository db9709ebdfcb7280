#include "program/parse/operators.hpp"

#include <algorithm>
#include <array>
#include <functional>

namespace clmulti::detail {
namespace {

template <class Function> MaybeNumber always(std::int64_t a, std::int64_t b) {
    return Function()(a, b);
}

template <class Function> MaybeNumber dividing(std::int64_t a, std::int64_t b) {
    return b != 0 ? always<Function>(a, b) : std::nullopt;
}

template <bool Left> MaybeNumber shifting(std::int64_t a, std::int64_t b) {
    return a >= 0 && b >= 0 && b < 32 ? MaybeNumber(Left ? a << b : a >> b) : std::nullopt;
}

constexpr std::array<BinaryOperator, 18> binary_operators{{
    {"*", Operator::Multiply, 10, always<std::multiplies<>>},
    {"/", Operator::Divide, 10, dividing<std::divides<>>},
    {"%", Operator::Remainder, 10, dividing<std::modulus<>>},
    {"+", Operator::Add, 9, always<std::plus<>>},
    {"-", Operator::Subtract, 9, always<std::minus<>>},
    {"<<", Operator::ShiftLeft, 8, shifting<true>},
    {">>", Operator::ShiftRight, 8, shifting<false>},
    {"<", Operator::Less, 7, always<std::less<>>},
    {">", Operator::Greater, 7, always<std::greater<>>},
    {"<=", Operator::LessOrEqual, 7, always<std::less_equal<>>},
    {">=", Operator::GreaterOrEqual, 7, always<std::greater_equal<>>},
    {"==", Operator::Equal, 6, always<std::equal_to<>>},
    {"!=", Operator::NotEqual, 6, always<std::not_equal_to<>>},
    {"&", Operator::And, 5, always<std::bit_and<>>},
    {"^", Operator::Xor, 4, always<std::bit_xor<>>},
    {"|", Operator::Or, 3, always<std::bit_or<>>},
    {"&&", Operator::LogicalAnd, 2, always<std::logical_and<>>},
    {"||", Operator::LogicalOr, 1, always<std::logical_or<>>},
}};

} // namespace

BinaryOperator binary_operator(std::string_view text) {
    const auto* found = std::ranges::find(binary_operators, text, &BinaryOperator::text);
    return found == binary_operators.end() ? BinaryOperator{} : *found;
}

MaybeNumber fold(Operator op, std::int64_t a, std::int64_t b) {
    constexpr std::int64_t largest = std::int64_t{1} << 31;
    const auto* found = std::ranges::find(binary_operators, op, &BinaryOperator::op);
    const bool are_small = std::min(a, b) >= -largest && std::max(a, b) <= largest;
    return found != binary_operators.end() && are_small ? found->calculate(a, b) : std::nullopt;
}

} // namespace clmulti::detail
