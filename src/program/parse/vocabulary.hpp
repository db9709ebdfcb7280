// What the built-in names of OpenCL C mean to the analysis.
#pragma once

#include "program/preprocess/tokens.hpp"

#include <clmulti/element.hpp>

#include <array>
#include <optional>
#include <string>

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

/// `const`, an address space and the like.
bool is_qualifier(const Token& token);
/// `static`, `kernel`, `typedef` and the like.
bool is_storage_keyword(const Token& token);
bool is_attribute(const Token& token);
bool is_typeof(const Token& token);
/// Any keyword that can begin a declaration.
bool is_type_keyword(const Token& token);
/// Any other keyword.
bool is_statement_keyword(const Token& token);
bool is_assignment(const Token& token);

/// The first four differ between the work-items of a group.
enum class WorkItemQuery : std::uint8_t {
    GlobalId,
    LocalId,
    GlobalLinearId,
    LocalLinearId,
    GroupId,
    GlobalSize,
    LocalSize,
    Groups,
    GlobalOffset,
    Dimensions
};

std::optional<WorkItemQuery> work_item_query(const Token& token);

/// A work-item function whose answer differs between a batch and a lone launch.
bool depends_on_launch(const Token& token);
/// See Signature::sees_groups and Signature::sees_extent.
bool reveals_groups(const Token& token);
bool reveals_extent(const Token& token);
bool is_barrier(const Token& token);
/// Any other function that the work-items of a group or a sub-group call together.
bool is_group_function(const Token& token);

/// Whether a function that the program defines under this name is an overload of one of OpenCL C's;
/// and whether it may be one, of those or of an extension's.
bool is_standard_function(const Token& token);
bool may_be_built_in_function(const Token& token);
/// It takes a device about as long as an addition.
bool is_simple_built_in(const Token& token);
/// A hint to the compiler, whose arguments are not evaluated.
bool has_no_effect(const Token& token);
/// Assembly, a compiler's own function or the like, which could do anything.
bool has_unknown_effect(const Token& token);
/// Says so to the user.
std::string unknown_effect_of(std::string_view name);

/// What a built-in function does with a pointer: "one" is the element that it points to.
enum class PointerUse : std::uint8_t { Unknown, ReadsAny, ReadsOne, WritesOne, UpdatesOne };

PointerUse pointer_use(const Token& function);

/// It is, or was pasted from, a macro whose value depends on where it stands. So two such names
/// that look alike here may differ on a device.
bool is_numbered_by_driver(const Token& token);
/// Whether drivers are known to define macros with such names.
bool may_be_predefined(const Token& token);

} // namespace clmulti::detail
