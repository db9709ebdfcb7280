// The binary operators of C, for the parser and for the conditions of the preprocessor.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace clmulti::detail {

enum class Operator : std::uint8_t {
    None,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    LogicalAnd,
    LogicalOr,
    Comma
};

inline bool is_comparison(Operator op) { return op >= Operator::Less && op <= Operator::NotEqual; }
inline bool is_logical(Operator op) {
    return op == Operator::LogicalAnd || op == Operator::LogicalOr;
}

/// Empty if it is not known.
using MaybeNumber = std::optional<std::int64_t>;

struct BinaryOperator {
    std::string_view text;
    Operator op = Operator::None;
    /// From 1. The higher binds more tightly.
    int precedence = 0;
    MaybeNumber (*calculate)(std::int64_t, std::int64_t) = nullptr;
};

/// Has Operator::None and a precedence of 0 for any other text, and for a comma.
BinaryOperator binary_operator(std::string_view text);

/// The result in 64 bits. Empty if it is undefined, or if an operand is so large that it could
/// overflow or depend on being unsigned.
MaybeNumber fold(Operator op, std::int64_t a, std::int64_t b);

} // namespace clmulti::detail
