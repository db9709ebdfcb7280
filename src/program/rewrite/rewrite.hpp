// The source of a kernel's other forms. Each function throws Unclear, with the reason in words for
// users, when the form cannot be made.
#pragma once

#include "common/signature.hpp"
#include "program/parse/outline.hpp"

namespace clmulti::detail {

/// A program whose kernel of the same name is as batch_row.hpp describes.
std::string batched_source(const Outline& outline, const Signature& signature,
                           std::size_t inline_row_bytes);

/// A program whose kernel of the same name is as BuiltKernel::with_offsets() describes.
/// With `by_address`, a `global` pointer may be null and its offset a whole address.
std::string offset_source(const Outline& outline, const Signature& signature,
                          bool by_address = false);

/// The program with as few functions as can be, for asking the compiler about its types.
std::string declarations_source(const Outline& outline);

inline constexpr std::string_view placeholder_parameter = "clmulti_placeholder";

/// The program with that parameter added to each kernel that has none; empty if there is no such
/// kernel.
std::string source_with_placeholders(const Outline& outline);

} // namespace clmulti::detail
