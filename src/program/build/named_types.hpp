// Asks a device's compiler what typedefs, structs and enums are, since drivers give only names.
#pragma once

#include "common/signature.hpp"
#include "program/compile/compiler.hpp"
#include "program/parse/tree.hpp"

namespace clmulti::detail {

/// Fills in the component, size and alignment of each parameter of such a type. It compiles only
/// if there is one, and runs nothing. A type that has no size, such as an incomplete struct, is
/// left like `void`.
void resolve_named_types(std::vector<Signature>& signatures, const Tree& tree,
                         const std::string& flags, Compiler& compiler, const Target& target);

} // namespace clmulti::detail
