// The value of an #if.
#pragma once

#include "program/preprocess/macros.hpp"

#include <optional>

namespace clmulti::detail {

/// What to make of a macro that neither the source nor the flags define.
enum class Guessing : std::uint8_t {
    /// It is undefined, unless its name is like those that drivers define.
    ByName,
    /// It may be anything.
    Never
};

/// `line` starts with `if`, `elif` or one of their `def` and `ndef` forms. Empty when only the
/// device can tell.
std::optional<bool> evaluate_condition(std::span<const Token> line, const MacroTable& macros,
                                       Expander& expander, Guessing guessing);

} // namespace clmulti::detail
