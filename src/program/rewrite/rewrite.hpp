// The source of a kernel's other forms. Each function throws Unclear, with the reason in words for
// users, when the form cannot be made.
#pragma once

#include "common/signature.hpp"
#include "program/parse/tree.hpp"
#include "program/rewrite/table_prelude.hpp"

namespace clmulti::detail {

/// A program whose kernel of the same name is as batch_row.hpp describes.
std::string batched_source(const Tree& tree, const Signature& signature, const TableFormat& format);

/// A program whose kernel of the same name is as BuiltKernel::with_offsets() describes.
/// With `by_address`, a `global` pointer may be null and its offset a whole address.
std::string offset_source(const Tree& tree, const Signature& signature, bool by_address = false);

/// The program with as few functions as can be, for asking the compiler about its types.
std::string declarations_source(const Tree& tree);

inline constexpr std::string_view placeholder_parameter = "clmulti_placeholder";

/// False if the program surely has no kernel without parameters, which takes no parsing to see.
bool may_lack_parameters(const Preprocessed& source);

/// The program with that parameter added to each kernel that has none; empty if there is no such
/// kernel.
std::string source_with_placeholders(const Tree& tree);

} // namespace clmulti::detail
