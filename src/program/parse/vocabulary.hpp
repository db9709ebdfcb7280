// What the built-in names of OpenCL C mean to the analysis.
#pragma once

#include "program/preprocess/tokens.hpp"

#include <clmulti/element.hpp>

#include <array>
#include <optional>

namespace clmulti::detail {

struct NamedScalar {
    std::string_view name;
    ElementType type;
};

inline constexpr std::array<NamedScalar, 11> scalar_types{{{"char", {Scalar::Signed, 1}},
                                                           {"uchar", {Scalar::Unsigned, 1}},
                                                           {"short", {Scalar::Signed, 2}},
                                                           {"ushort", {Scalar::Unsigned, 2}},
                                                           {"int", {Scalar::Signed, 4}},
                                                           {"uint", {Scalar::Unsigned, 4}},
                                                           {"long", {Scalar::Signed, 8}},
                                                           {"ulong", {Scalar::Unsigned, 8}},
                                                           {"half", {Scalar::Floating, 2}},
                                                           {"float", {Scalar::Floating, 4}},
                                                           {"double", {Scalar::Floating, 8}}}};

struct NumericType {
    ElementType component;
    /// Also the alignment.
    std::uint32_t size = 0;
};

/// For `float`, `uint4` and the like.
std::optional<NumericType> numeric_type(std::string_view name);

/// A built-in type, a qualifier or another keyword that can begin a type.
bool is_type_word(const Token& token);
bool is_attribute(const Token& token);
bool is_typeof(const Token& token);
bool is_assignment(const Token& token);
/// A keyword that an expression can follow directly.
bool leads_expression(const Token& token);

/// A work-item function whose answer differs between a batch and a lone launch.
bool depends_on_launch(const Token& token);
/// See Signature::sees_groups and Signature::sees_extent.
bool reveals_groups(const Token& token);
bool reveals_extent(const Token& token);
/// Assembly, a compiler's own function or the like, which could do anything.
bool has_unknown_effect(const Token& token);

/// Whether drivers are known to define macros with such names.
bool may_be_predefined(const Token& token);

} // namespace clmulti::detail
